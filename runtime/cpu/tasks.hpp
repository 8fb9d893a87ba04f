#pragma once

#include <cstdint>

#include "runtime/cpu/module.hpp"

namespace ricci::cpu {

/// One launch of a routine.
struct Tasks {
  Entry* entry;
  void* const* arguments;
  std::int64_t count;
  std::int64_t local_bytes;
};

/// Throws if the call is interrupted, or if a thread cannot have its local memory.
void run_tasks(const Tasks& tasks, const Kernels& kernels, int threads);

}  // namespace ricci::cpu
