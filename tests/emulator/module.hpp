// Builds generated CUDA source for the host.
#pragma once

#include <span>
#include <string>

#include "codegen/cuda/generate.hpp"
#include "tests/emulator/device/machine.hpp"

namespace ricci::emulator {

/// The files of tests/emulator/device. They take the place of the kernel library's files of the same name.
std::span<const cuda::DeviceHeader> host_headers();

/// A digest of the host compiler, its options and all headers.
const std::string& toolchain_identity();

/// The path of a shared object for a source with one kernel. Objects are kept in the build folder from run to run. Many
/// threads and processes may call this at once. If the source is rejected, the error holds the compiler's log.
std::string build_module(const std::string& source, const std::string& target);

/// Loads a shared object for the rest of the process.
const Entry& load_module(const char* path);

}  // namespace ricci::emulator
