#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/cuda/driver/substitute.hpp"

// The driver's calls that only tests make.
#define RICCI_TEST_CALLS(CALL)                         \
  CALL(primary_context_reset, cuDevicePrimaryCtxReset) \
  CALL(stream_create, cuStreamCreate)                  \
  CALL(stream_destroy, cuStreamDestroy)                \
  CALL(begin_capture, cuStreamBeginCapture)            \
  CALL(end_capture, cuStreamEndCapture)                \
  CALL(pool_get_attribute, cuMemPoolGetAttribute)

namespace ricci::emulator {

/// A CUDA driver and compiler that need no GPU. Device 0 is an sm_90a and device 1 an sm_80, each with a few
/// multiprocessors and 24 GiB of memory, which is sparse.
///
/// Work is done before the call that starts it returns, whatever its stream, and work that is captured is never done. A
/// fault in a kernel fails that launch, with its cause as the error's text, and leaves the device usable.
cuda::Substitute substitute();

struct TestCalls {
#define RICCI_FIELD(field, function) decltype(&(function)) field = nullptr;  // NOLINT(bugprone-macro-parentheses)
  RICCI_TEST_CALLS(RICCI_FIELD)
#undef RICCI_FIELD
};

TestCalls test_calls();

struct Installation {
  int version = CUDA_VERSION;
  CUresult start = CUDA_SUCCESS;
  bool has_pools = true;
  bool is_one_card = false;  ///< Whether the devices are MIG slices.
};

/// Ricci asks about these once, so a test that changes them needs a process of its own.
void configure(const Installation& installation);

/// Since the last call: the copies, fills and frees that a GPU might have done out of order, and the uses of streams
/// and events that had been destroyed.
std::vector<std::string> take_hazards();

std::size_t count_calls();
std::size_t count_graph_launches();

/// Of device memory, with or without a pool.
std::size_t count_bytes_in_use(int device);

}  // namespace ricci::emulator
