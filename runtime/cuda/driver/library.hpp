#pragma once

#include <dlfcn.h>

#include "compiler/support/fail.hpp"

namespace ricci::cuda {

template <class Function>
Function* find_symbol(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) fail(ErrorKind::device, "the CUDA installation is too old: {}", dlerror());
  return reinterpret_cast<Function*>(address);
}

}  // namespace ricci::cuda

#define RICCI_QUOTE(text) #text

/// A function of a library that was opened at run time, with the type that its header declares. The header's macros are
/// expanded first, so that the symbol is the version that has this type: cuCtxPushCurrent_v2.
#define RICCI_SYMBOL(library, function) ::ricci::cuda::find_symbol<decltype(function)>(library, RICCI_QUOTE(function))
