// The table of tasks that a grouped kernel reads. It is a list of words, which refer to each other by their places.
//
//   a tile    for each block of threads: the place of its task in the upper half of a word, and in the lower its number
//             among that task's tiles
//   a task    its rows, columns and batch, the place of its result's view, its depth, its steps, and the number of
//             its terms. Then for each term its depth, and the places of its two views in the halves of one word
//   a view    its offset, and three folds (compiler/shape_free/fold.hpp). A factor has those of its rows or columns,
//             its depth and the batch, and a result those of its rows, its columns and the batch
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/blocks/stage.hpp"

namespace ricci::blocks {

/// What a launch takes, other than addresses.
struct TableEntry {
  std::int64_t first_tile = 0;  ///< Its place.
  std::int64_t tiles = 0;
  PerFactor<bool> runs_along_sum{};
};

TableEntry append_stage(std::vector<std::int64_t>& table, const Stage& stage, DType type);

}  // namespace ricci::blocks
