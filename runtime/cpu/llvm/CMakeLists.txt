# The part of the CPU back end that needs LLVM, which the library loads on first use.
if(TARGET ricci_codegen_cpu)
  add_library(ricci_cpu MODULE host_compiler.cpp llvm_module.cpp)
  target_link_libraries(ricci_cpu PRIVATE ricci_codegen_cpu ${CMAKE_DL_LIBS})
  target_link_options(ricci_cpu PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined LINKER:--as-needed
                                        LINKER:--gc-sections LINKER:--wrap=__cxa_atexit)
  ricci_compile_by_folder(ricci_cpu)
endif()
