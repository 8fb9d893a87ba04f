# The kernel library is embedded as text, for NVRTC to include. Its files are known by their bare names.
ricci_embed_headers(device_headers.cpp.in device_headers.cpp device/*.cuh families/*/*.cuh blocks/*.cuh)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ricci_codegen_cuda STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/device_headers.cpp)
target_link_libraries(ricci_codegen_cuda PUBLIC ricci_codegen)
ricci_compile_by_folder(ricci_codegen_cuda)
