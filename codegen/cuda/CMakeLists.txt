# The kernel library is embedded as text, for NVRTC to include.
file(GLOB headers CONFIGURE_DEPENDS device/*.cuh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(RICCI_DEVICE_HEADERS "")
foreach(header IN LISTS headers)
  cmake_path(GET header FILENAME name)
  file(READ ${header} text)
  string(APPEND RICCI_DEVICE_HEADERS "    {\"${name}\", R\"cuh(${text})cuh\"},\n")
endforeach()
configure_file(device_headers.cpp.in device_headers.cpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ricci_codegen_cuda STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/device_headers.cpp)
target_link_libraries(ricci_codegen_cuda PUBLIC ricci_compiler)
