#include "codegen/cuda/nest/walk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {

Walk walk_over(const Axes& axes, const PerAxis& extents, std::int64_t width) {
  PerAxis tile(extents.size(), 1);
  if (!axes.empty()) tile[axes.front()] = width;
  return walk_over_tiles(axes, extents, tile);
}

Walk walk_over_tiles(const Axes& axes, const PerAxis& extents, const PerAxis& tile) {
  Walk walk;
  for (const ir::AxisId axis : axes) {
    if (extents[axis] > tile[axis]) walk.push_back({axis, divide_up(extents[axis], tile[axis]), tile[axis]});
  }
  return walk;
}

std::int64_t size_of(const Walk& walk) {
  std::int64_t size = 1;
  for (const Along& digit : walk) size *= digit.size;
  return size;
}

std::int64_t offset_at(const Walk& walk, std::int64_t number, const PerAxis& strides) {
  number = std::min(number, size_of(walk) - 1);
  std::int64_t offset = 0;
  for (const Along& digit : walk) {
    offset += number % digit.size * digit.step * strides[digit.axis];
    number /= digit.size;
  }
  return offset;
}

PerAxis covering(PerAxis tile, const Walk& walk, std::int64_t count) {
  for (const Along& digit : walk) {
    tile[digit.axis] = std::max(tile[digit.axis], std::min(count, digit.size) * digit.step);
    count = divide_up(count, digit.size);
  }
  return tile;
}

Axes overhung(Axes axes, const PerAxis& extents, const PerAxis& tile) {
  std::erase_if(axes, [&](ir::AxisId axis) { return extents[axis] % tile[axis] == 0; });
  return axes;
}

std::int64_t volume(const Axes& axes, const PerAxis& extents) {
  std::int64_t product = 1;
  for (const ir::AxisId axis : axes) product *= extents[axis];
  return product;
}

bool contains(const Axes& axes, ir::AxisId axis) { return std::ranges::find(axes, axis) != axes.end(); }

Axes among(Axes axes, const Axes& others) {
  std::erase_if(axes, [&](ir::AxisId axis) { return !contains(others, axis); });
  return axes;
}

Axes without(Axes axes, const Axes& others) {
  std::erase_if(axes, [&](ir::AxisId axis) { return contains(others, axis); });
  return axes;
}

Axes joined(Axes first, const Axes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string to_source(const Walk& walk) {
  std::vector<std::string> digits;
  for (const auto& [axis, size, step] : walk) {
    digits.push_back(step == 1 ? fmt::format("Along<{}, {}>", axis, size)
                               : fmt::format("Along<{}, {}, {}>", axis, size, step));
  }
  return fmt::format("Walk<{}>", fmt::join(digits, ", "));
}

}  // namespace ricci::cuda
