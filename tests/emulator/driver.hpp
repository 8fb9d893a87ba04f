#pragma once

#include "runtime/cuda/substitute.hpp"

namespace ricci::emulator {

/// A CUDA driver and compiler that need no GPU. Device 0 is an sm_90a and device 1 an sm_80, each with a few
/// multiprocessors and 24 GiB of memory, which is sparse.
///
/// Work is done before the call that starts it returns, whatever its stream. A fault in a kernel fails that launch,
/// with its cause as the error's text, and leaves the device usable.
cuda::Substitute substitute();

std::size_t count_graph_launches();

}  // namespace ricci::emulator
