# LLVM's package accepts only an exact version, so the oldest that serves is checked here.
file(GLOB roots /usr/lib/llvm-*)
list(SORT roots COMPARE NATURAL ORDER DESCENDING)
# It also looks for libraries that only its static archives need, and reports each that is absent.
set(CMAKE_DISABLE_FIND_PACKAGE_CURL ON)
set(CMAKE_DISABLE_FIND_PACKAGE_LibEdit ON)
find_package(LLVM CONFIG QUIET HINTS ${roots})
if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS 18)
  message(STATUS "Building Ricci without its CPU back end, which needs LLVM 18 or later (see LLVM_DIR)")
  # So that the next run looks again.
  unset(LLVM_DIR CACHE)
  return()
endif()

# LLVM is linked statically, and hidden. The loader would bind a shared one's calls to any other LLVM in the global scope,
# such as Triton's. The archives name two libraries of which LLVM's package installs only what is needed at run time.
foreach(pair "ZLIB::ZLIB;libz.so.1" "zstd::libzstd_shared;libzstd.so.1")
  list(POP_FRONT pair library file)
  if(NOT TARGET ${library})
    add_library(${library} INTERFACE IMPORTED)
    target_link_libraries(${library} INTERFACE -l:${file})
  endif()
endforeach()
llvm_map_components_to_libnames(archives asmparser nativecodegen orcjit transformutils)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ricci_codegen_cpu STATIC ${sources})
target_include_directories(ricci_codegen_cpu SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(ricci_codegen_cpu PUBLIC ricci_codegen ${archives})
ricci_compile_by_folder(ricci_codegen_cpu)

# The tests compile kernels for other processors with it.
find_program(RICCI_LLC llc PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
