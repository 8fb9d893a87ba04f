# The CMake package, and the archives that CPack makes of it. Every path in it is relative, so it can be moved.
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ricci)

# Where a program or a library finds others. It serves the build tree too: CMake pads a path that it must rewrite with
# empty entries, and to the loader those mean the working folder. LLVM and MPI may lie off the loader's own path.
function(ricci_set_run_path target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN;${ARGN}" INSTALL_RPATH_USE_LINK_PATH ON
                                             BUILD_WITH_INSTALL_RPATH ON)
endfunction()

install(TARGETS ricci EXPORT ricci)
foreach(module ${RICCI_MODULES})
  ricci_set_run_path(${module})
  install(TARGETS ${module} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()
if(TARGET ricci_cli)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  ricci_set_run_path(ricci_cli $ORIGIN/${to_libraries})
  install(TARGETS ricci_cli EXPORT ricci)
endif()
install(EXPORT ricci NAMESPACE ricci:: FILE ricci-targets.cmake DESTINATION ${package})

# In a file of its own, so that only a project that asks for it needs MPI.
if(TARGET ricci_mpi)
  ricci_set_run_path(ricci_mpi)
  install(TARGETS ricci_mpi EXPORT ricci_mpi)
  install(EXPORT ricci_mpi NAMESPACE ricci:: FILE ricci-mpi.cmake DESTINATION ${package})
endif()

# Programs that were written against a release build with every later one.
write_basic_package_version_file(ricci-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ricci-config.cmake cmake/ricci_precompile.cmake ${PROJECT_BINARY_DIR}/ricci-config-version.cmake
        DESTINATION ${package})
install(DIRECTORY include/ricci TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The Ricci maintainers")
  set(CPACK_PACKAGE_VENDOR "The Ricci maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "Ricci turns tensor expressions into kernels for their exact shapes and types.")
  set(CPACK_PACKAGE_FILE_NAME ricci-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
