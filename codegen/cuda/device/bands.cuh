// The order of a product's tiles. They run down a band of a few rows of tiles and then across, so that those under way
// together share their factors in the L2 cache.
#pragma once

#include "index.cuh"

namespace ricci {

struct Cell {
  Count row;
  Count column;
};

/// The cell with this number, in a grid of `down` by `across`.
template <Count Band>
RICCI_DEVICE Cell cell_in_bands(Count number, Count down, Count across) {
  const Count top = number / (Band * across) * Band;
  const Count in_band = number - top * across;
  if (top + Band <= down) return {top + in_band % Band, in_band / Band};
  const Count last_band = (down - 1) % Band + 1;
  return {top + in_band % last_band, in_band / last_band};
}

/// The sums of a point of each of three walks. The first two are the sides of a grid, and the last is the slowest.
template <class Down, class Across, class Batch, Count Band>
struct Banded {
  Down down;
  Across across;
  Batch batch;
  Count size;

  RICCI_DEVICE explicit Banded(const Arguments& arguments)
      : down(walk_of<Down>(arguments)),
        across(walk_of<Across>(arguments)),
        batch(walk_of<Batch>(arguments)),
        size(down.size * across.size * batch.size) {}

  RICCI_DEVICE Point at(Count number) const {
    const Count cells = down.size * across.size;
    const Cell cell = cell_in_bands<Band>(number % cells, down.size, across.size);
    return down.at(cell.row) + across.at(cell.column) + batch.at(number / cells);
  }
};

}  // namespace ricci
