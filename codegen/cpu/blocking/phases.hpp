// The work on one cache tile, as kernels of their own that the ordinary loop nests run.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "codegen/cpu/blocking/search.hpp"
#include "codegen/cpu/nest/schedule.hpp"

namespace ricci::cpu::blocking {

/// One of the whole kernel's buffers, moved to the cache tile's origin.
struct Moved {
  std::size_t buffer = 0;
  std::vector<ir::Size> strides{};

  bool operator==(const Moved&) const = default;
};

struct Local {
  std::int64_t offset = 0;  ///< In bytes.

  bool operator==(const Local&) const = default;
};

/// What a buffer of a phase is. A position stands for its own value at the cache tile's origin.
using Source = std::variant<Moved, Local, ir::Position>;

/// The offsets that a fold gives to the positions of a cache tile. They are listed anew when it moves along the axis.
struct Table {
  ir::AxisId axis = 0;
  Local place{};
};

struct Phase {
  enum class Kind : std::uint8_t {
    save,   ///< Sets the totals aside, before each block of steps but the first.
    start,  ///< Clears the totals, before the first step along the sum or along a block of it.
    pack,   ///< Runs when the cache tile has moved along an axis that its factor has.
    whole,  ///< Stands for all the others but the packs, in a run whose dynamic sum takes only one step.
    core,
    merge,     ///< Adds what was set aside to the totals, after each block of steps but the first.
    epilogue,  ///< Runs after the last step.
  };

  Kind kind = Kind::core;
  Axes axes{};  ///< Of a pack's factor.
  std::vector<Source> sources{};
  Graph graph{};
  Schedule schedule{};
};

std::string_view name_of(Phase::Kind kind);

struct CacheTiles {
  PerAxis cache_tile{};

  /// The axes that have several cache tiles, fastest first. The first `stepped` of them are those of the sum.
  AxisList order{};
  std::size_t stepped = 0;

  /// Whether those steps are summed in blocks of about the square root of their number, to keep the rounding error low.
  bool has_blocks = false;

  /// Where the last cache tile on an axis is shorter, the phases have its length as the parameter with this number plus
  /// the axis's.
  std::size_t first_length = 0;

  std::vector<Phase> phases{};
  std::map<std::size_t, Table> tables{};  ///< For each fold.
  std::int64_t local_bytes = 0;
  std::int64_t tasks = 1;
  bool run_counts_tasks = false;  ///< Whether each run chooses their number, by its work and its threads.
  double task_positions = 1;      ///< Those that are worth a task of their own.
  double cycles = 0;              ///< From the start to the end.
};

/// The phases of a candidate. Its time is estimated anew, from their tiles.
CacheTiles make_phases(const Outline& outline, const Candidate& candidate);

/// "cache tiles of 384x512x256, packs 2 factors, holds the totals; vectors along axis 1, tile 6x16x1".
std::string to_string(const CacheTiles& cache_tiles);

}  // namespace ricci::cpu::blocking
