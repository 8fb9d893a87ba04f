cmake_minimum_required(VERSION 3.25)
# -O3 takes longer to build, and kernels, which are compiled at run time, gain nothing by it.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the C++ compiler in a Release build")
project(ricci VERSION 0.1.0 DESCRIPTION "An einsum compiler for CUDA and CPUs" LANGUAGES C CXX)

option(RICCI_BUILD_TESTS "Build the tests" OFF)
option(RICCI_BUILD_EXAMPLES "Build the examples and the benchmarks" ${RICCI_BUILD_TESTS})
option(RICCI_BUILD_PYTHON "Build the Python module" OFF)
option(RICCI_INSTALL "Add the rules that install the CMake package" ${PROJECT_IS_TOP_LEVEL})
set(RICCI_SANITIZE "" CACHE STRING "What to give to -fsanitize, such as address,undefined")

# The order search and the cost models are far slower unoptimised. Within another project, this holds only here.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)  # The public headers make what they declare visible.
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)  # Objects are the same wherever the source lies.
add_link_options(LINKER:--build-id)  # The disk cache tells builds of Ricci apart by this note.
if(RICCI_SANITIZE)
  add_compile_options(-fsanitize=${RICCI_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RICCI_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/embed_headers.cmake)
include(cmake/public_library.cmake)
include(cmake/ricci_precompile.cmake)
include(cmake/unity.cmake)
find_package(fmt REQUIRED)

# The library, from the bottom layer up.
add_subdirectory(compiler)
add_subdirectory(codegen)
add_subdirectory(runtime/cpu/llvm)
add_subdirectory(runtime)
add_subdirectory(runtime/mpi)
add_subdirectory(shape_free)

# Within another project, the program is built only if ricci_precompile or an installation needs it.
if(PROJECT_IS_TOP_LEVEL OR RICCI_INSTALL)
  set(on_demand "")
else()
  set(on_demand EXCLUDE_FROM_ALL)
endif()
find_package(CLI11 QUIET)
if(CLI11_FOUND OR RICCI_BUILD_TESTS OR RICCI_BUILD_EXAMPLES)
  add_subdirectory(reference ${on_demand})
  add_subdirectory(cli ${on_demand})
else()
  message(STATUS "Building Ricci without its command line, which needs CLI11")
endif()

if(RICCI_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(RICCI_BUILD_TESTS OR RICCI_BUILD_EXAMPLES)
  find_package(CUDAToolkit QUIET)  # For the programs that use Ricci beside the CUDA runtime.
endif()
if(RICCI_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RICCI_BUILD_EXAMPLES)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
if(RICCI_INSTALL)
  include(cmake/install.cmake)
endif()
