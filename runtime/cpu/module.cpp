#include "runtime/cpu/module.hpp"

#include <dlfcn.h>

#include "compiler/support/busy.hpp"
#include "compiler/support/fail.hpp"
#include "ricci/interrupt.hpp"
#include "runtime/base/own_module.hpp"

namespace ricci::cpu {
namespace {

constexpr bool module_was_built = RICCI_HAS_CPU_MODULE;

void* find_symbol(const char* file, const char* name) {
  if (!module_was_built) {
    fail(ErrorKind::device, "this build of Ricci has no CPU back end: install LLVM 18 or later, and build it again");
  }
  void* library = runtime::open_own_module(file);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) fail(ErrorKind::device, "cannot load the CPU back end: {}", dlerror());
  return symbol;
}

constexpr const char* kernels_file = "libricci_cpu_kernels.so";

}  // namespace

const Module& load_module() {
  const Busy busy;
  static const Module& loaded =
      *reinterpret_cast<decltype(&ricci_cpu_module)>(find_symbol("libricci_cpu.so", "ricci_cpu_module"))();
  return loaded;
}

const Kernels& load_kernels() {
  const Busy busy;
  static const Kernels& loaded =
      *reinterpret_cast<decltype(&ricci_cpu_kernels)>(find_symbol(kernels_file, "ricci_cpu_kernels"))(is_interrupted);
  return loaded;
}

Entry* shipped_entry(const std::string& name) {
  return reinterpret_cast<Entry*>(find_symbol(kernels_file, name.c_str()));
}

}  // namespace ricci::cpu
