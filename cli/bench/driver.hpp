// Calls of the CUDA driver, for the programs that time Ricci.
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <string_view>

#include "ricci/error.hpp"

#define RICCI_QUOTE(text) #text

/// A driver function. The macros of cuda.h are expanded first, so the symbol is the version that has the declared type.
#define RICCI_DRIVER(function) find_function<decltype(function)>(RICCI_QUOTE(function))

/// Calls a driver function, and throws unless it succeeds.
#define RICCI_CHECKED(function, ...) check(RICCI_DRIVER(function)(__VA_ARGS__), #function)

namespace ricci::cli {

/// The driver is opened at run time, so that the program starts on a machine without one.
template <class Function>
Function* find_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* address = library == nullptr ? nullptr : dlsym(library, name);
  if (address == nullptr) throw Error(ErrorKind::device, fmt::format("the CUDA driver has no {}", name));
  return reinterpret_cast<Function*>(address);
}

inline void check(CUresult result, std::string_view function) {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  RICCI_DRIVER(cuGetErrorString)(result, &text);
  throw Error(ErrorKind::device, fmt::format("{} failed: {}", function, text == nullptr ? "unknown error" : text));
}

}  // namespace ricci::cli
