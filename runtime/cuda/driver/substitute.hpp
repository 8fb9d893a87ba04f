#pragma once

#include <functional>
#include <string>

#include "runtime/cuda/driver/driver.hpp"

namespace ricci::cuda {

/// What stands in for the driver and NVRTC where CUDA code is run without a GPU.
struct Substitute {
  Driver driver{};

  /// Keeps this compiler's binaries and plans apart from others' in the caches. Not empty.
  std::string compiler_identity{};

  /// Makes the bytes that `driver.module_load` is later given, perhaps in another process. Many threads call it at
  /// once.
  std::function<std::string(const std::string& source, const std::string& target)> compile{};
};

/// Call this once, before any other use of Ricci. The functions of nvrtc.hpp still reach NVRTC itself.
void install(Substitute replacement);

/// What was installed, or null.
const Substitute* substitute() noexcept;

}  // namespace ricci::cuda
