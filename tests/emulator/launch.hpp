#pragma once

#include <cstddef>

#include "tests/emulator/device/machine.hpp"
#include "tests/emulator/memory.hpp"

namespace ricci::emulator {

struct Launch {
  const Entry* entry = nullptr;
  unsigned blocks = 1;
  int threads = 1;
  std::size_t shared_bytes = 0;
  void** parameters = nullptr;
};

/// Runs a grid to its end, block after block or pair after pair, or throws a `Fault`. Only one launch may run at a
/// time.
///
/// The order of threads is as unfair as the hardware's may be, so that a missing barrier gives a wrong result: a warp
/// runs as far as it can before the next one starts, upwards in even blocks and downwards in odd ones.
void run(const Launch& launch, const GlobalMemory& memory);

}  // namespace ricci::emulator
