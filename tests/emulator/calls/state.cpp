#include "tests/emulator/calls/state.hpp"

#include <fmt/core.h>
#include "codegen/cuda/model/target.hpp"

namespace ricci::emulator {
namespace {

// A plain array, because the driver is still called while a thread's objects are destroyed.
thread_local std::array<char, 2048> last_error;

}  // namespace

// Never destroyed, because tensors with static lifetime are freed through it.
State& state() {
  static auto* const instance = new State;
  return *instance;
}

CUresult remember(CUresult result, const char* cause) {
  *fmt::format_to_n(last_error.data(), last_error.size() - 1, "{}", cause).out = '\0';
  return result;
}

const char* last_cause() { return last_error.data(); }

CUctx_st& device_at(int ordinal) {
  require(ordinal >= 0 && ordinal < std::ssize(state().devices), CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal");
  return state().devices[ordinal];
}

int max_shared_bytes(const CUctx_st& device) {
  return cuda::parse_target(cuda::target_name(device.major, 0)).shared_bytes;
}

}  // namespace ricci::emulator
