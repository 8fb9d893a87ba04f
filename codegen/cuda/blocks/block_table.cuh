// Reads the table of a grouped kernel, which compiler/blocks/table.hpp lays down.
//
// A problem has the type `Element`, its `threads`, and the `rows`, `columns` and `batch` of a tile.
#pragma once

#include "raster.cuh"

struct Arguments {
  const ricci::i64* table;
  const ricci::i64* tiles;
  const char* factors[2];  ///< The second is null if there is only one.
  char* result;
  ricci::i64 runs_along_sum[2];
};

namespace ricci {

/// A block, or a matrix that several have been merged into.
class View {
 public:
  RICCI_DEVICE explicit View(const i64* words) : words_(words) {}

  /// The fold of a left factor's or a result's rows, or of a right factor's columns.
  RICCI_DEVICE const i64* outer() const { return words_ + 1; }

  /// That of a factor's depth, or of a result's columns.
  RICCI_DEVICE const i64* inner() const { return after(outer()); }

  RICCI_DEVICE const i64* batch() const { return after(inner()); }

  /// The offset of one entry of the batch.
  RICCI_DEVICE Index start(Index entry) const { return words_[0] + unfold(batch(), entry); }

 private:
  RICCI_DEVICE static const i64* after(const i64* fold) { return fold + 2 + 2 * fold[0]; }

  const i64* words_;
};

/// The part of a task that this block of threads works out.
template <class Problem>
class TaskTile {
 public:
  RICCI_DEVICE explicit TaskTile(const Arguments& arguments) : table_(arguments.table) {
    const i64 word = arguments.tiles[ptx::block_index()];
    task_ = table_ + (word >> 32);
    const auto number = static_cast<u32>(word);
    const auto down = static_cast<u32>(divide_up(task_[0], Problem::rows));
    const auto across = static_cast<u32>(divide_up(task_[1], Problem::columns));
    const Cell cell = cell_in_raster_order<8>(number % (down * across), down, across);
    first_row = static_cast<Index>(cell.row) * Problem::rows;
    first_column = static_cast<Index>(cell.column) * Problem::columns;
    first_entry = Index{number / (down * across)} * Problem::batch;
    rows = static_cast<int>(smaller(task_[0] - first_row, Problem::rows));
    columns = static_cast<int>(smaller(task_[1] - first_column, Problem::columns));
    entries = static_cast<int>(smaller(task_[2] - first_entry, Problem::batch));
  }

  RICCI_DEVICE View result() const { return View(table_ + task_[3]); }
  RICCI_DEVICE int depth() const { return static_cast<int>(task_[4]); }
  RICCI_DEVICE int steps() const { return static_cast<int>(task_[5]); }
  RICCI_DEVICE int terms() const { return static_cast<int>(task_[6]); }
  RICCI_DEVICE int depth(int term) const { return static_cast<int>(task_[7 + 2 * term]); }

  RICCI_DEVICE View factor(int term, int side) const {
    return View(table_ + static_cast<u32>(task_[8 + 2 * term] >> (side == 0 ? 32 : 0)));
  }

  Index first_row;
  Index first_column;
  Index first_entry;
  int rows;
  int columns;
  int entries;

 private:
  const i64* table_;
  const i64* task_;
};

/// Each element is aligned to its size, and so moves in one access.
template <class Element>
struct alignas(sizeof(Element)) Whole {
  Element value;
};

template <class Element>
RICCI_DEVICE Element element_at(const char* data, Index offset) {
  const Whole<Element> whole = reinterpret_cast<const Whole<Element>*>(data)[offset];
  return whole.value;
}

template <class Element>
RICCI_DEVICE void store_at(char* data, Index offset, Element value) {
  reinterpret_cast<Whole<Element>*>(data)[offset] = {value};
}

}  // namespace ricci
