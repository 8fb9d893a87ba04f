# ricci_precompile(<target> <manifest> [TARGETS <ricci target>...] [DESTINATION <folder>])
#
# Compiles a manifest whenever <target> is built. TARGETS are such as cpu and sm_90a; by default, that of the best device
# of the machine that builds. The folder is by default <target>.ricci in the current binary folder, and is added to the
# target's property RICCI_PRECOMPILED. Several calls may share a folder.
function(ricci_precompile target manifest)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "DESTINATION" "TARGETS")
  if(DEFINED given_UNPARSED_ARGUMENTS OR DEFINED given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "ricci_precompile takes TARGETS <target>... and DESTINATION <folder>, not: "
                        "${given_UNPARSED_ARGUMENTS}${given_KEYWORDS_MISSING_VALUES}")
  endif()
  set(folder ${target}.ricci)
  if(DEFINED given_DESTINATION)
    set(folder ${given_DESTINATION})
  endif()
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  cmake_path(ABSOLUTE_PATH manifest)
  list(TRANSFORM given_TARGETS PREPEND --target=)

  # The plans' names are hashes, so a stamp stands for them. It lies among them, and so goes when they go.
  string(MD5 name "${target};${manifest};${given_TARGETS};${folder}")
  add_custom_command(OUTPUT ${folder}/${name}.stamp
                     COMMAND ricci::cli compile ${manifest} ${given_TARGETS} --cache ${folder}
                     COMMAND ${CMAKE_COMMAND} -E touch ${folder}/${name}.stamp
                     DEPENDS ${manifest} ricci::cli ricci::ricci
                     COMMENT "Precompiling ${manifest}"
                     VERBATIM)
  add_custom_target(${target}_precompile_${name} DEPENDS ${folder}/${name}.stamp)
  add_dependencies(${target} ${target}_precompile_${name})
  set_property(TARGET ${target} APPEND PROPERTY RICCI_PRECOMPILED ${folder})
endfunction()
