// What the map and reduce families share: their threads read vectors straight from global memory.
#pragma once

#include <cstdint>
#include <optional>

#include "codegen/cuda/nest.hpp"
#include "codegen/cuda/source.hpp"
#include "codegen/cuda/target.hpp"

namespace ricci::cuda {

inline constexpr std::int64_t streaming_threads = 256;

/// The blocks that fit on a multiprocessor, at the few registers that these families need.
inline constexpr std::int64_t streaming_blocks = 6;

/// The elements that a thread works on together.
struct VectorShape {
  std::optional<ir::AxisId> axis{};
  std::int64_t width = 1;
};

/// The longest vector along the first of `axes` that some operand can move at once, and none needs over 32 bytes for.
VectorShape widest_vector(const Nest& nest, const Axes& axes);

/// Describes the nest's operands and scalar functions.
void describe_streaming(Source& source, const Nest& nest, VectorShape vector);

struct StreamingWork {
  VectorShape vector{};
  PerAxis warp_box{};   ///< What a warp covers with one vector for each lane.
  PerAxis block_box{};  ///< What a block covers in a short time, during which the L1 cache keeps it.
  std::int64_t blocks = 1;
  std::int64_t vectors_each = 1;  ///< That a thread reads of each input, one after another.
  std::int64_t in_flight = 1;     ///< How many of those it waits for together.
};

double streaming_seconds(const Nest& nest, const StreamingWork& work, const Target& target);

}  // namespace ricci::cuda
