// The order of a product's tiles. They run down a raster group of a few rows of tiles and then across, so that those
// under way together share their factors in the L2 cache.
#pragma once

#include "index.cuh"

namespace ricci {

struct Cell {
  Count row;
  Count column;
};

/// The cell with this number, in a grid of `down` by `across`.
template <Count GroupM>
RICCI_DEVICE Cell cell_in_raster_order(Count number, Count down, Count across) {
  const Count top = number / (GroupM * across) * GroupM;
  const Count in_group = number - top * across;
  if (top + GroupM <= down) return {top + in_group % GroupM, in_group / GroupM};
  const Count last_group = (down - 1) % GroupM + 1;
  return {top + in_group % last_group, in_group / last_group};
}

/// The sums of a point of each of three walks. The first two are the sides of a grid, and the last is the slowest.
template <class Down, class Across, class Batch, Count GroupM>
struct Rasterized {
  Down down;
  Across across;
  Batch batch;
  Count size;

  RICCI_DEVICE explicit Rasterized(const Arguments& arguments)
      : down(walk_of<Down>(arguments)),
        across(walk_of<Across>(arguments)),
        batch(walk_of<Batch>(arguments)),
        size(down.size * across.size * batch.size) {}

  RICCI_DEVICE Point at(Count number) const {
    const Count cells = down.size * across.size;
    const Cell cell = cell_in_raster_order<GroupM>(number % cells, down.size, across.size);
    return down.at(cell.row) + across.at(cell.column) + batch.at(number / cells);
  }
};

}  // namespace ricci
