# Fills `template` into the C++ file `output`, with @RICCI_HEADERS@ as one {"name", "text"} for each file that the
# other arguments match.
function(ricci_embed_headers template output)
  file(GLOB headers CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(RICCI_HEADERS "")
  foreach(header IN LISTS headers)
    cmake_path(GET header FILENAME name)
    file(READ ${header} text)
    string(APPEND RICCI_HEADERS "    {\"${name}\", R\"cuh(${text})cuh\"},\n")
  endforeach()
  configure_file(${template} ${output} @ONLY)
endfunction()
