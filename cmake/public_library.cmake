# Makes a shared library one that programs link, as ricci::<name>.
function(ricci_make_public target name)
  add_library(ricci::${name} ALIAS ${target})
  # A minor release may append fields to structs, so it has a soname of its own.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}
                                             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(NOT SKBUILD)  # A wheel cannot hold the link that this takes.
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION})
  endif()
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:--exclude-libs,ALL)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
