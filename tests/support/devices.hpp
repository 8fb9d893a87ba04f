// The devices that tests run on. A test that uses a CUDA device is tagged [cuda] and does not use the CPU back end, so
// that it runs on a machine which has only a GPU and its driver.
#pragma once

#include <vector>

#include "ricci/device.hpp"

namespace ricci::test {

/// The CPU. Skips the test in a build without LLVM.
Device cpu_device();

/// The first GPU, or where there is none an emulated sm_90a. Skips the test in a build without CUDA.
Device cuda_device();

/// One CUDA device of each architecture: on the emulator an sm_90a and an sm_80. Skips as `cuda_device` does.
std::vector<Device> cuda_devices();

/// Whether the CUDA devices are the emulator's, which are thousands of times slower than a GPU.
bool emulated();

}  // namespace ricci::test
