if(NOT CUDAToolkit_NVCC_EXECUTABLE)
  add_test(NAME nvcc COMMAND sh -c "exit 77")
  set_tests_properties(nvcc PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# By hand, since CMake 3.25.1 does not know that nvcc has C++20.
add_custom_command(OUTPUT interop.o DEPFILE interop.d DEPENDS interop.cu
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -arch=sm_80 --Werror=all-warnings -MD -MF interop.d
                           -I${PROJECT_SOURCE_DIR}/include -c ${CMAKE_CURRENT_SOURCE_DIR}/interop.cu -o interop.o)
add_executable(ricci_nvcc_test interop.o)
set_target_properties(ricci_nvcc_test PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(ricci_nvcc_test PRIVATE ricci::ricci CUDA::cudart_static)
add_test(NAME nvcc COMMAND ricci_nvcc_test)
set_tests_properties(nvcc PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT RICCI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
