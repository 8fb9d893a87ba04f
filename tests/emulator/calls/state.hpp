// What the emulated driver knows, and the checks that all its calls share.
#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/recipe/runner.hpp"
#include "tests/emulator/driver.hpp"
#include "tests/emulator/memory.hpp"
#include "tests/emulator/module.hpp"
#include "tests/emulator/refusal.hpp"
#include "tests/emulator/streams.hpp"
#include "tests/support/allocations.hpp"

// cuda.h leaves the types behind its handles for the driver to define.
// NOLINTBEGIN(readability-identifier-naming)

/// A device with its only context.
struct CUctx_st {
  int ordinal;
  int major;
  int multiprocessors;
  ricci::emulator::GlobalMemory memory{std::size_t{24} << 30};
  unsigned long long id = 0;  ///< 0 until it is retained, and after a reset.
  ricci::emulator::Streams streams{};
};

struct CUfunc_st {
  unsigned long long context_id;
  const ricci::emulator::Entry* entry;
  int max_shared_bytes = 48 << 10;
};

struct CUmod_st {
  CUfunc_st function;
};

struct CUmemPoolHandle_st {
  CUcontext context;
};

struct CUevent_st {
  CUcontext context;
  unsigned long long context_id;
  bool keeps_time;
  ricci::emulator::Mark mark{};
  std::optional<std::chrono::steady_clock::time_point> time{};
};

struct CUgraphNode_st {
  CUDA_KERNEL_NODE_PARAMS kernel;
  std::size_t position = 0;
  alignas(CUtensorMap) ricci::runtime::ArgumentRecord record{};
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  std::deque<CUgraphNode_st> nodes;
};

// NOLINTEND(readability-identifier-naming)

namespace ricci::emulator {

struct Owned {
  bool is_pooled = false;
  std::uint64_t capture = 0;  ///< The one that it was allocated in, if any.
  History history{};
};

struct State {
  std::mutex mutex;
  std::array<CUctx_st, 2> devices = {CUctx_st{0, 9, 3}, CUctx_st{1, 8, 2}};
  std::deque<CUevent_st> events;  ///< Kept, so that a use after its end is seen.
  std::deque<CUmod_st> modules;
  std::deque<CUmemPoolHandle_st> pools;
  Installation installation{};
  std::map<CUdeviceptr, Owned> allocations;
  std::vector<std::string> hazards;
  unsigned long long contexts = 0;
  std::size_t calls = 0;
  std::size_t graph_launches = 0;
};

State& state();

/// Keeps the cause for `get_error_string`, and returns the result.
CUresult remember(CUresult result, const char* cause);
const char* last_cause();

/// Makes a driver call of `Body`, a lambda that throws where the call fails.
template <class Body>
auto call(Body /*body*/) {
  return [](auto... arguments) -> CUresult {
    const std::scoped_lock lock(state().mutex);
    const test::Uncounted uncounted;
    ++state().calls;
    try {
      Body()(arguments...);
      return CUDA_SUCCESS;
    } catch (const Refusal& refusal) {
      if (refusal.result == CUDA_ERROR_INVALID_HANDLE) state().hazards.emplace_back(refusal.cause);
      return remember(refusal.result, refusal.cause);
    } catch (const std::exception& error) {
      return remember(CUDA_ERROR_LAUNCH_FAILED, error.what());
    }
  };
}

CUctx_st& device_at(int ordinal);
int max_shared_bytes(const CUctx_st& device);

/// The calling thread's context, which must be alive.
CUctx_st& current();

/// For a call that a capture in the global mode forbids, unless it goes into that capture.
void check_safety(CUstream stream);

inline void* pointer_to(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace ricci::emulator
