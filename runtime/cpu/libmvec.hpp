#pragma once

#include <dlfcn.h>

#include <string>

namespace ricci::cpu {

/// One of glibc's vector functions, or null if this system lacks it.
inline void* find_in_libmvec(const std::string& name) {
  static void* const library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? dlsym(library, name.c_str()) : nullptr;
}

}  // namespace ricci::cpu
