#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/ir/index.hpp"

namespace ricci::cuda {

using Axes = std::vector<ir::AxisId>;

/// One number for each axis of a kernel: extents, strides, or a point.
using PerAxis = std::vector<std::int64_t>;

/// `size` positions on one axis, `step` apart.
struct Along {
  ir::AxisId axis = 0;
  std::int64_t size = 1;
  std::int64_t step = 1;
};

/// Numbers the points of a grid, fastest digit first. It is the host's twin of `Walk` in device/index.cuh.
using Walk = std::vector<Along>;

/// Every point on `axes`, the first of them in vectors of `width`.
Walk walk_over(const Axes& axes, const PerAxis& extents, std::int64_t width = 1);

/// The origins of the tiles that cover `axes`.
Walk walk_over_tiles(const Axes& axes, const PerAxis& extents, const PerAxis& tile);

std::int64_t size_of(const Walk& walk);

/// The offset, under `strides`, of the point with this number, or of the last point if there is no such number.
std::int64_t offset_at(const Walk& walk, std::int64_t number, const PerAxis& strides);

/// `tile`, grown to hold the first `count` points of the walk.
PerAxis covering(PerAxis tile, const Walk& walk, std::int64_t count);

/// Those of `axes` whose extent, or its quantum, the tile does not divide.
Axes overhung(Axes axes, const PerAxis& extents, const PerAxis& tile);

/// The product of the extents on `axes`.
std::int64_t volume(const Axes& axes, const PerAxis& extents);

bool contains(const Axes& axes, ir::AxisId axis);

/// Those of `axes` that are among `others`, and those that are not, in their own order.
Axes among(Axes axes, const Axes& others);
Axes without(Axes axes, const Axes& others);

Axes joined(Axes first, const Axes& second);

/// The walk as a type of the kernel library.
std::string to_source(const Walk& walk);

}  // namespace ricci::cuda
