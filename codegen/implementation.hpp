#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/size.hpp"

namespace ricci::codegen {

/// What a routine takes: one of its kernel's buffers, a parameter's value, a number, or else a place in the
/// implementation's scratch memory.
struct Argument {
  std::optional<std::size_t> buffer{};
  std::int64_t scratch_offset = 0;  ///< In bytes, a multiple of 256.
  std::optional<std::size_t> parameter{};
  std::optional<std::int64_t> number{};

  bool operator==(const Argument&) const = default;
};

/// How the number of blocks follows from dynamic extents: the tiles that cover them all, so many to a block, in copies.
struct Grid {
  struct Axis {
    ir::Extent extent{};
    std::int64_t tile = 1;

    bool operator==(const Axis&) const = default;
  };

  std::vector<Axis> axes{};  ///< Empty if the number is fixed.
  std::int64_t tiles_each = 1;
  std::int64_t copies = 1;

  bool operator==(const Grid&) const = default;
};

/// How a routine is started. On the CPU, `blocks` is the number of independent tasks, `shared_bytes` is each thread's
/// local memory, and the rest do not count.
struct Geometry {
  std::int64_t blocks = 1;
  int threads = 1;
  int shared_bytes = 0;

  /// If positive, the blocks loop over the work, so the grid may be cut to this many for each multiprocessor.
  int blocks_per_multiprocessor = 0;

  int cluster = 1;  ///< The kernel declares that its blocks run in groups of this many, which must divide the grid.

  /// Whether the kernel, if it is for sm_90 or later, itself waits for the one before it in its stream.
  bool can_start_early = false;

  Grid grid{};  ///< If it has axes, `blocks` is only the typical number.

  bool operator==(const Geometry&) const = default;
};

/// How TMA is to read boxes of 16-bit elements from an argument. The fastest dimension comes first.
/// A box arrives with the 128-byte swizzle, and with zeros where it passes the extents.
struct TensorMap {
  std::size_t argument = 0;
  std::int64_t offset = 0;  ///< In bytes, as are the strides.
  std::vector<std::int64_t> extents{};
  std::vector<std::int64_t> strides{};
  std::vector<std::int64_t> box{};
};

/// The word of a record at which a tensor map starts. Each has 128 bytes, aligned to 64.
constexpr std::size_t tensor_map_word(std::size_t arguments, std::size_t map) {
  return (arguments + 7) / 8 * 8 + 16 * map;
}

/// What a routine is expected to take, for reports.
struct Cost {
  double flops = 0;
  double bytes = 0;
  double seconds = 0;
};

/// One function to compile and launch. It takes a single record, which holds `arguments` in order, a word of 8 bytes
/// each, and then `tensor_maps`.
struct Routine {
  std::string name{};  ///< The entry point's symbol.
  std::string family{};
  std::string schedule{};  ///< For people: "wgmma, tile 128x128x32, 5 reductions".
  std::string source{};
  std::vector<Argument> arguments{};
  std::vector<TensorMap> tensor_maps{};
  Geometry geometry{};
  Cost cost{};
};

/// A routine, compiled.
struct Binary {
  std::string code{};     ///< A cubin or an object file.
  int registers = 0;      ///< Of each thread, on a GPU.
  int spilled_bytes = 0;  ///< That such a thread stores for want of registers.
};

/// A way to run a kernel: its routines, one after another.
struct Implementation {
  std::vector<Routine> routines{};
  std::int64_t scratch_bytes = 0;
  std::vector<std::pair<std::int64_t, ir::Size>> scratch_parts{};  ///< The offset and the bytes of each.
  double predicted_seconds = 0;
  std::vector<std::string> declined{};  ///< Why other families do not serve: "gemm: needs sm_90a".
};

}  // namespace ricci::codegen
