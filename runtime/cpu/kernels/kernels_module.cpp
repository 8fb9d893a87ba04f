// The entry point of libricci_cpu_kernels.so.
#include <omp.h>

#include "runtime/cpu/module.hpp"

extern "C" const char ricci_shipped[];

namespace {

bool (*ask_library)() = nullptr;

void run_team(int threads, const std::function<void()>& work) {
#pragma omp parallel num_threads(threads)
  work();
}

}  // namespace

extern "C" bool ricci_is_interrupted() { return ask_library(); }

const ricci::cpu::Kernels* ricci_cpu_kernels(bool (*is_interrupted)()) {
  static constexpr ricci::cpu::Kernels kernels = {omp_get_max_threads, run_team, ricci_shipped};
  ask_library = is_interrupted;
  return &kernels;
}
