# What both back ends build on.
add_library(ricci_codegen STATIC bound_kernel.cpp comment.cpp)
target_link_libraries(ricci_codegen PUBLIC ricci_compiler)

add_subdirectory(cpu)
add_subdirectory(cuda)
