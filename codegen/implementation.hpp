#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <set>
#include "compiler/ir/function.hpp"
#include "compiler/ir/size.hpp"

namespace ricci::codegen {

/// What a routine takes: one of its kernel's buffers, a parameter's value, a number, the count of its blocks, or else a
/// place in the implementation's scratch memory.
struct Argument {
  std::optional<std::size_t> buffer{};
  std::int64_t scratch_offset = 0;  ///< In bytes, a multiple of 256.
  std::optional<std::size_t> parameter{};
  std::optional<std::int64_t> number{};
  bool counts_blocks = false;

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
/// local memory, a thread stands for a multiprocessor, and `threads`, `cluster` and `can_start_early` do not count.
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

  /// Whether a dimension is within the limits of cuTensorMapEncodeTiled, and its positions fit TMA's signed words.
  static constexpr bool allows(std::int64_t extent, std::int64_t stride) {
    return extent <= INT32_MAX && stride < std::int64_t{1} << 40;
  }

  /// If these are not empty, `extents` and `strides` are only their typical values.
  std::vector<ir::Size> dynamic_extents{};
  std::vector<ir::Size> dynamic_strides{};
};

/// The word of a record at which a tensor map starts. Each has 128 bytes, aligned to 64.
constexpr std::size_t tensor_map_word(std::size_t arguments, std::size_t map) {
  return (arguments + 7) / 8 * 8 + 16 * map;
}

/// The word at which the lists of a kernel's folds start.
constexpr std::size_t first_fold_word(std::size_t arguments, std::size_t maps) {
  return maps == 0 ? arguments : tensor_map_word(arguments, maps);
}

/// What a routine is expected to take, for reports.
struct Cost {
  double flops = 0;
  double bytes = 0;
  double seconds = 0;
};

/// One function to compile and launch. It takes a single record, which holds `arguments` in order, a word of 8 bytes
/// each, then `tensor_maps`, and then the lists of any folds.
struct Routine {
  std::string name{};  ///< The entry point's symbol.
  std::string family{};
  std::string schedule{};  ///< For people: "wgmma, tile 128x128x32, 5 reductions".
  std::string source{};
  std::vector<Argument> arguments{};
  std::vector<TensorMap> tensor_maps{};
  Geometry geometry{};
  Cost cost{};
  std::vector<std::int64_t> cache_tile{};  ///< On the CPU, if it has one.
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
  std::vector<std::string> declined{};    ///< Why other families do not serve: "gemm: needs sm_90a".
  std::set<ir::Function> scalar_calls{};  ///< The functions that a CPU calls for one element at a time.
};

}  // namespace ricci::codegen
