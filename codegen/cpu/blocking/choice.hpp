// A kernel is run in cache tiles: blocks of its index space whose data fit in a core's caches. For each cache tile
// some factors are packed into local memory, a core loop nest runs, and its totals may be held there while cache tiles
// follow along the sum. For a product this is the loop nest of BLIS.
#pragma once

#include <cstdint>
#include <vector>

#include "codegen/cpu/blocking/outline.hpp"

namespace ricci::cpu::blocking {

/// What goes through local memory, and how it lies there.
struct Strategy {
  /// The outline's groups, each with its fastest axis first. Vectors are meant to lie along the first group; then come
  /// the summed ones. Whatever is in local memory has its axes in this order, so that those of a group merge.
  std::vector<AxisList> groups{};
  std::vector<bool> packs{};  ///< For each factor.
  bool holds_totals = false;
};

struct Choice {
  Strategy strategy{};
  PerAxis cache_tile{};
};

/// The strategies worth a search.
std::vector<Strategy> strategies_for(const Outline& outline);

/// The strides in local memory of something that varies along `axes`, and its size, both in elements.
struct Layout {
  PerAxis strides{};
  std::int64_t size = 1;
};

Layout layout_of(const Choice& choice, const Axes& axes, std::int64_t element_bytes);

/// Whether the last cache tile on an axis may be shorter than the others.
bool is_ragged(const Outline& outline, const PerAxis& cache_tile, ir::AxisId axis);

}  // namespace ricci::cpu::blocking
