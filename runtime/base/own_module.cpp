#include "runtime/base/own_module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "compiler/support/fail.hpp"

namespace ricci::runtime {

void* open_own_module(const char* file) {
  static const int landmark = 0;
  Dl_info symbol{};
  link_map* object = nullptr;
  ensure(dladdr1(&landmark, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0,
         "the dynamic loader knows Ricci's own address");
  // The loader gives the program itself an empty name.
  std::filesystem::path own =
      *object->l_name == '\0' ? std::filesystem::read_symlink("/proc/self/exe") : object->l_name;
  return dlopen(own.replace_filename(file).c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace ricci::runtime
