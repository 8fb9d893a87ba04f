#pragma once

#include <string>

namespace ricci::cuda {

struct Compilation {
  std::string cubin{};
  std::string ptx{};
  std::string log{};  ///< Warnings, and the assembler's report of registers, spills and shared memory.
};

/// Compiles CUDA C++, which may include the kernel library, for a target such as "sm_90a". It needs no GPU, loads NVRTC
/// on first use, and may be called from many threads. If the source is rejected, the error holds the log.
/// The source's line numbers, which profilers use, take most of a cubin's room.
Compilation compile_with_nvrtc(const std::string& source, const std::string& target, bool has_lines = true);

/// Tells the NVRTC that is or would be loaded from every other build, and does not load it. Empty if there is none.
std::string nvrtc_fingerprint();

/// NVRTC's version, its fingerprint and the options that it is given.
std::string nvrtc_identity();

}  // namespace ricci::cuda
