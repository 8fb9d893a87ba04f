// A staging tile is a warpgroup's block of shared memory, of 64 rows by 128 bytes. The left factor comes in through
// staging tiles and the output goes out through them, so that global memory is touched in long runs while registers
// hold wgmma's fragments.
#pragma once

#include "gemm_formats.cuh"

namespace ricci {

constexpr int consumer_groups = 2;
using GemmRoles = Roles<consumer_groups>;
using GemmTurns = Turns<consumer_groups>;

RICCI_DEVICE unsigned group_index() { return GemmRoles::group_index(); }

/// For the consumer warpgroups.
RICCI_DEVICE void sync_group() { ptx::named_barrier_wait(first_group_barrier + group_index(), group_threads); }

constexpr int warp_rows = 16;
constexpr int staging_rows = group_rows;
constexpr int staging_row_bytes = line_bytes;

/// With the most padding that any staging tile has.
constexpr int staging_bytes = staging_rows * (staging_row_bytes + 32);

/// The first of a staging tile's rows that a thread's warp multiplies.
RICCI_DEVICE Count first_warp_row(Count thread) { return thread % group_threads / 32 * warp_rows; }

/// A staging tile whose lines run along an operand's fastest axis: down the rows if `Operand::along_m`, and else
/// across.
template <class Operand>
class StagingTile {
  using Element = typename Operand::Element;
  static constexpr bool along_m = Operand::along_m;

 public:
  static constexpr int columns = staging_row_bytes / sizeof(Element);
  static constexpr int line_length = along_m ? staging_rows : columns;
  static constexpr int line_lanes = line_length / Operand::width;

  /// The accesses to global memory that a thread makes for one staging tile.
  static constexpr int rounds = staging_rows * columns / Operand::width / group_threads;

  /// Of each 8 reals across, a lane's fragments hold two neighbours, in each half of its warp's rows.
  static constexpr int pair_size = 2 / reals_in<Element>;
  static constexpr int pairs = columns / (4 * pair_size);
  using Pair = Vector<Element, pair_size, pair_size * sizeof(Element)>;

  RICCI_DEVICE StagingTile(char* memory, Count thread)
      : memory_(reinterpret_cast<Element*>(memory)), thread_(thread % group_threads) {}

  /// Where the thread's access of a round starts.
  RICCI_DEVICE Count row(int round) const { return along_m ? position() : line(round); }
  RICCI_DEVICE Count column(int round) const { return along_m ? line(round) : position(); }
  RICCI_DEVICE Element* access(int round) const { return memory_ + line(round) * pitch + position(); }

  RICCI_DEVICE Element& at(Count row, Count column) const {
    return memory_[along_m ? column * pitch + row : row * pitch + column];
  }

  RICCI_DEVICE Pair read(int pair, int half) const {
    const Element* const first = start_of(pair, half);
    if constexpr (pairs_are_apart) {
      return {first[0], first[pitch]};
    } else {
      return *reinterpret_cast<const Pair*>(first);
    }
  }

  RICCI_DEVICE void write(int pair, int half, Pair values) const {
    Element* const first = start_of(pair, half);
    if constexpr (pairs_are_apart) {
      first[0] = values[0];
      first[pitch] = values[1];
    } else {
      *reinterpret_cast<Pair*>(first) = values;
    }
  }

 private:
  static constexpr bool pairs_are_apart = along_m && pair_size == 2;

  /// The padding keeps the lanes' pairs off each other's banks.
  static constexpr int padding_bytes = sizeof(Pair) == 8 && !pairs_are_apart ? 32 : 16;
  static constexpr int pitch = line_length + padding_bytes / sizeof(Element);
  static_assert((along_m ? columns : staging_rows) * pitch * sizeof(Element) <= staging_bytes);

  RICCI_DEVICE Count line(int round) const { return thread_ / line_lanes + round * (group_threads / line_lanes); }
  RICCI_DEVICE Count position() const { return thread_ % line_lanes * Operand::width; }

  RICCI_DEVICE Element* start_of(int pair, int half) const {
    return &at(first_warp_row(thread_) + thread_ % 32 / 4, thread_ % 4 * pair_size) +
           (&at(8 * half, 4 * pair * pair_size) - memory_);
  }

  Element* memory_;
  Count thread_;
};

}  // namespace ricci
