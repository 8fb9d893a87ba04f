find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(ricci_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(ricci_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(ricci_python PRIVATE ricci::ricci)
foreach(function PyEval_RestoreThread PyGILState_Ensure PyObject_Vectorcall PyObject_VectorcallMethod)
  target_link_options(ricci_python PRIVATE LINKER:--wrap=${function})  # See src/gil.cpp.
endforeach()
set_target_properties(ricci_python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH $ORIGIN)
ricci_compile_by_folder(ricci_python)
target_compile_options(nanobind-static PRIVATE -w)

if(SKBUILD)
  set_target_properties(ricci PROPERTIES INSTALL_RPATH $ORIGIN/../nvidia/cu13/lib)  # Where NVRTC's wheel puts it.
  install(TARGETS ricci_python ricci LIBRARY DESTINATION ricci NAMELINK_SKIP)
  foreach(module ${RICCI_MODULES})
    set_target_properties(${module} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # LLVM may lie off the loader's path.
    install(TARGETS ${module} DESTINATION ricci)
  endforeach()
endif()
