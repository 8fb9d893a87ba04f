// The entry point of libricci_cpu_kernels.so.
#include <omp.h>

#include "codegen/cpu/llvm/symbols.hpp"
#include "runtime/cpu/kernels/library.hpp"
#include "runtime/cpu/kernels/linker.hpp"
#include "runtime/cpu/libmvec.hpp"
#include "runtime/cpu/module.hpp"

extern "C" const char ricci_shipped[];

namespace {

bool (*ask_library)() = nullptr;

void run_team(int threads, const std::function<void()>& work) {
#pragma omp parallel num_threads(threads)
  work();
}

void* find_outside(const std::string& name) {
  if (name == ricci::cpu::interrupt_symbol) return reinterpret_cast<void*>(ask_library);
  if (name.starts_with("_ZGV")) return ricci::cpu::find_in_libmvec(name);
  static const auto& symbols = *new auto(ricci::cpu::library_symbols());  // Outlives the user's static objects.
  const auto found = symbols.find(name);
  return found != symbols.end() ? found->second : nullptr;
}

std::unique_ptr<ricci::cpu::Code> load(std::string_view object, std::string_view name) {
  return ricci::cpu::link_object(object, name, find_outside);
}

}  // namespace

extern "C" bool ricci_is_interrupted() { return ask_library(); }

const ricci::cpu::Kernels* ricci_cpu_kernels(bool (*is_interrupted)()) {
  static constexpr ricci::cpu::Kernels kernels = {omp_get_max_threads, run_team, load, ricci_shipped};
  ask_library = is_interrupted;
  return &kernels;
}
