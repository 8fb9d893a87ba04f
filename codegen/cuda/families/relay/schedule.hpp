#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "codegen/cuda/families/relay/parts.hpp"
#include "codegen/cuda/model/target.hpp"

namespace ricci::cuda::relay {

// As in relay_lines.cuh.
inline constexpr std::int64_t run_length = 8;
inline constexpr std::int64_t turn_length = 4 * run_length;

/// One of the three tensors, as it lies in shared memory.
struct SharedTile {
  std::string_view name{};
  const Operand* operand = nullptr;
  Axes lines{};
  Axes places{};
  std::int64_t line_count = 0;
  std::int64_t length = 0;
  std::int64_t width = 1;  ///< Of its copies.

  std::int64_t bytes() const { return line_count * (length + 8) * operand->element_bytes(); }
};

struct Schedule {
  std::int64_t warps = 4;
  std::int64_t row_tiles = 1;  ///< Of 16 rows, for each warp.
  std::int64_t stages = 2;
  SharedTile left{};
  SharedTile right{};
  SharedTile last{};
  std::int64_t blocks = 1;
  std::int64_t steps = 1;
  std::int64_t resident = 1;  ///< Blocks on a multiprocessor.
  double seconds = 0;

  std::int64_t shared_bytes() const { return left.bytes() + stages * (right.bytes() + last.bytes()); }
};

/// The vectors in which bodies run along a group of axes.
VectorShape vector_along(const Axes& group, const PerAxis& extents);

/// Every schedule that fits the registers and shared memory, with its predicted time.
std::vector<Schedule> schedules_for(const Relay& relay, const Target& target);

/// The loads of a reduction's body that come from memory, and are worth asking for a step early.
std::vector<std::size_t> uncached_inputs(const Relay& relay, const Reduction& reduction);

}  // namespace ricci::cuda::relay
