#pragma once

#include <cstdint>

namespace ricci::cpu {

/// What the scheduler knows of an instruction set. LLVM can compile any schedule for any processor.
struct Target {
  std::int64_t vector_bytes = 16;
  std::int64_t vector_registers = 16;
};

}  // namespace ricci::cpu
