cmake_minimum_required(VERSION 3.25)
project(ricci VERSION 0.1.0 DESCRIPTION "An einsum compiler for CUDA and CPUs" LANGUAGES C CXX)

option(RICCI_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
set(RICCI_SANITIZE "" CACHE STRING "What to give to -fsanitize, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
add_link_options(LINKER:--build-id)  # The disk cache tells builds of Ricci apart by this note.
if(RICCI_SANITIZE)
  add_compile_options(-fsanitize=${RICCI_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RICCI_SANITIZE})
endif()

include(cmake/embed_headers.cmake)
include(cmake/ricci_precompile.cmake)
find_package(fmt REQUIRED)

# The library, from the bottom layer up.
add_subdirectory(compiler)
add_subdirectory(codegen)
add_subdirectory(runtime/cpu)
add_subdirectory(runtime)
add_subdirectory(runtime/mpi)
add_subdirectory(reference)
add_subdirectory(cli)

if(RICCI_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
