#include "runtime/cpu/llvm/libmvec.hpp"

#include <dlfcn.h>

#include "codegen/cpu/llvm/libmvec.hpp"

namespace ricci::cpu {

std::map<std::string, void*> libmvec_addresses() {
  static void* const library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  std::map<std::string, void*> addresses;
  for (const std::int64_t vector_bytes : {16, 32, 64}) {
    for (const std::string& symbol : libmvec_symbols(vector_bytes)) {
      addresses[symbol] = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr;
      if (addresses[symbol] == nullptr) return {};
    }
  }
  return addresses;
}

}  // namespace ricci::cpu
