// What the map and reduce families share: their threads read vectors straight from global memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/nest.hpp"

namespace ricci::cuda {

inline constexpr std::int64_t streaming_threads = 256;

/// The blocks that fit on a multiprocessor, at the few registers that these families need.
inline constexpr std::int64_t streaming_blocks = 6;

/// The longest vector along the first of `axes` that some operand can move at once, or whose items can share the loads
/// of a term. No operand needs over 32 bytes for it.
VectorShape widest_vector(const Nest& nest, const Axes& axes);

struct StreamingWork {
  VectorShape vector{};
  Axes summed{};         ///< What a thread loops along for its terms.
  Walk tile{};           ///< The vectors that a thread works on side by side.
  PerAxis warp_tile{};   ///< What a warp covers with one vector for each lane.
  PerAxis block_tile{};  ///< What a block covers in a short time, during which the L1 cache keeps it.
  std::int64_t blocks = 1;
  std::int64_t vectors_each = 1;  ///< That a thread reads of each input, one after another.
  std::int64_t in_flight = 1;     ///< How many of those it waits for together.
};

/// What a warp asks of its multiprocessor for one vector of each lane.
struct VectorDemand {
  double lines = 0;
  double instructions = 0;

  void add(const VectorDemand& more, double times = 1);
};

VectorDemand demand_of(const Nest& nest, const Operand& operand, const StreamingWork& work);

/// For a body's arithmetic, and for reading all that it needs but `held`.
VectorDemand demand_of(const Nest& nest, const Body& body, const StreamingWork& work, const Target& target,
                       const std::vector<std::size_t>& held = {});

/// How many times the bytes of `input` alone come from the L2 cache for all the loads that are shifts of it, if a
/// thread's accesses to a tile meet in the L1 cache.
double shifted_copies(const Nest& nest, const Operand& input, const Walk& tile);

double streaming_seconds(const Nest& nest, const StreamingWork& work, const Target& target);

}  // namespace ricci::cuda
