# ricci_precompile(<target> <manifest> [TARGETS <ricci target>...] [DESTINATION <folder> | EMBED | INSTALL <folder>])
#
# Compiles a manifest whenever <target> is built. TARGETS are such as x86-64-v3 and sm_90a; by default, that of the best
# device of the machine that builds.
#
# EMBED puts the plans in <target> itself. INSTALL puts them in <target>.ricci beside the program, and installs that in
# <folder>, which is where the program is to be installed. In both cases the program finds them by itself.
#
# Otherwise they go to DESTINATION, by default <target>.ricci in the current binary folder. That is added to the target's
# property RICCI_PRECOMPILED. Several calls may share a folder.
function(ricci_precompile target manifest)
  cmake_parse_arguments(PARSE_ARGV 2 given "EMBED" "DESTINATION;INSTALL" "TARGETS")
  if(DEFINED given_UNPARSED_ARGUMENTS OR DEFINED given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "ricci_precompile takes TARGETS <target>... and DESTINATION <folder>, EMBED or INSTALL <folder>, not: "
                        "${given_UNPARSED_ARGUMENTS}${given_KEYWORDS_MISSING_VALUES}")
  endif()
  if((given_EMBED AND DEFINED given_INSTALL) OR (DEFINED given_DESTINATION AND (given_EMBED OR DEFINED given_INSTALL)))
    message(FATAL_ERROR "ricci_precompile takes only one of DESTINATION, EMBED and INSTALL")
  endif()
  cmake_path(ABSOLUTE_PATH manifest)
  list(TRANSFORM given_TARGETS PREPEND --target=)
  string(MD5 name "${target};${manifest};${given_TARGETS};${given_DESTINATION}")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}_plans_${name}.cpp)
  set(compile COMMAND ricci::cli compile ${manifest} ${given_TARGETS} --cache)
  set(rule DEPENDS ${manifest} ricci::cli ricci::ricci COMMENT "Precompiling ${manifest}" VERBATIM)

  if(given_EMBED)
    # A new folder holds no plan that the manifest has lost.
    add_custom_command(OUTPUT ${source} COMMAND ${CMAKE_COMMAND} -E rm -rf ${source}.ricci ${compile} ${source}.ricci
                       COMMAND ricci::cli cache embed --cache ${source}.ricci > ${source} ${rule})
    _ricci_add_plans(${target} ${target}_plans_${name} ${source})
    return()
  endif()

  set(folder ${target}.ricci)
  if(DEFINED given_DESTINATION)
    set(folder ${given_DESTINATION})
  endif()
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(beside "")
  if(DEFINED given_INSTALL)
    file(CONFIGURE OUTPUT ${source} CONTENT [[#include <ricci/cache.hpp>
__attribute__((init_priority(101))) static const ricci::ShippedPlans plans =
    ricci::ShippedPlans::installed("${target}.ricci");
]])
    _ricci_add_plans(${target} ${target}_plans_${name} ${source})
    set(beside COMMAND ${CMAKE_COMMAND} -E copy_directory ${folder}/v1 $<TARGET_FILE_DIR:${target}>/${target}.ricci/v1)
    install(DIRECTORY ${folder} DESTINATION ${given_INSTALL} PATTERN *.stamp EXCLUDE)
  endif()

  # The plans' names are hashes, so a stamp stands for them. It lies among them, and so goes when they go.
  add_custom_command(OUTPUT ${folder}/${name}.stamp ${compile} ${folder} ${beside}
                     COMMAND ${CMAKE_COMMAND} -E touch ${folder}/${name}.stamp ${rule})
  add_custom_target(${target}_precompile_${name} DEPENDS ${folder}/${name}.stamp)
  add_dependencies(${target} ${target}_precompile_${name})
  set_property(TARGET ${target} APPEND PROPERTY RICCI_PRECOMPILED ${folder})
endfunction()

# Nothing refers to the object, so the linker would not take it from an archive.
function(_ricci_add_plans target objects source)
  add_library(${objects} OBJECT ${source})
  target_link_libraries(${objects} PRIVATE ricci::ricci)
  set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    add_dependencies(${target} ${objects})
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<BUILD_INTERFACE:$<TARGET_OBJECTS:${objects}>>)
  else()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endif()
endfunction()
