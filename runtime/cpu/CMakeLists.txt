# The part that the library links. It needs neither LLVM nor OpenMP.
add_library(ricci_runtime_cpu STATIC host.cpp module.cpp)
target_link_libraries(ricci_runtime_cpu PUBLIC ricci_compiler PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(ricci_runtime_cpu PRIVATE RICCI_HAS_CPU_MODULE=$<IF:$<TARGET_EXISTS:ricci_cpu>,true,false>)
