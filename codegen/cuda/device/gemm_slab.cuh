// A slab is a warp's private 16 by 32 block of f32 in shared memory. The left factor comes in through slabs and the
// output goes out through them, so that global memory is touched in long runs while registers hold wgmma's fragments.
#pragma once

#include "operand.cuh"

namespace ricci {

constexpr int slab_rows = 16;
constexpr int slab_columns = 32;
constexpr int slab_bytes = slab_columns * (slab_rows + 4) * sizeof(f32);

/// Two rows by two columns. A lane's fragments are one square from each 8 columns of a slab.
struct Square {
  f32 at[2][2];
};

/// The lane's squares start in this row, and in this one of each 8 columns.
RICCI_DEVICE Count square_row(Count thread) { return thread % 32 / 4 * 2; }
RICCI_DEVICE Count square_column(Count thread) { return thread % 4 * 2; }

/// A slab whose lines run along an operand's fastest axis: down the rows if `Operand::along_rows`, and else across.
template <class Operand>
class Slab {
  static constexpr bool along_rows = Operand::along_rows;
  static constexpr int line_length = along_rows ? slab_rows : slab_columns;
  static constexpr int line_lanes = line_length / Operand::width;

  /// The padding keeps the lanes' squares off each other's banks.
  static constexpr int pitch = line_length + 4;

  using Pair = Vector<f32, 2, 8>;

 public:
  /// The accesses to global memory that a lane makes for one slab.
  static constexpr int rounds = slab_rows * slab_columns / Operand::width / 32;

  RICCI_DEVICE Slab(char* memory, Count thread) : memory_(reinterpret_cast<f32*>(memory)), thread_(thread) {}

  /// Where the lane's access of a round starts.
  RICCI_DEVICE Count row(int round) const { return along_rows ? position() : line(round); }
  RICCI_DEVICE Count column(int round) const { return along_rows ? line(round) : position(); }
  RICCI_DEVICE f32* access(int round) const { return memory_ + line(round) * pitch + position(); }

  RICCI_DEVICE f32& at(Count row, Count column) const {
    return memory_[along_rows ? column * pitch + row : row * pitch + column];
  }

  RICCI_DEVICE Square read(int square) const {
    const Pair first = *pair(square, 0);
    const Pair second = *pair(square, 1);
    return along_rows ? Square{{{first[0], second[0]}, {first[1], second[1]}}}
                      : Square{{{first[0], first[1]}, {second[0], second[1]}}};
  }

  RICCI_DEVICE void write(int square, Square values) const {
    *pair(square, 0) = {values.at[0][0], along_rows ? values.at[1][0] : values.at[0][1]};
    *pair(square, 1) = {along_rows ? values.at[0][1] : values.at[1][0], values.at[1][1]};
  }

 private:
  RICCI_DEVICE Count line(int round) const { return thread_ % 32 / line_lanes + round * (32 / line_lanes); }
  RICCI_DEVICE Count position() const { return thread_ % line_lanes * Operand::width; }

  RICCI_DEVICE Pair* pair(int square, int which) const {
    f32* const first = memory_ + (along_rows ? square_column(thread_) * pitch + square_row(thread_)
                                             : square_row(thread_) * pitch + square_column(thread_));
    return reinterpret_cast<Pair*>(first + 8 * square * (along_rows ? pitch : 1) + which * pitch);
  }

  f32* memory_;
  Count thread_;
};

}  // namespace ricci
