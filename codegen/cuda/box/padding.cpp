#include "codegen/cuda/box/padding.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>

#include "codegen/cuda/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

constexpr std::int64_t banks = 32;
constexpr std::int64_t bank_bytes = 4;

/// One instruction of a warp.
struct WarpAccess {
  /// The offset of a lane's first element under some strides. The second argument picks one of a few sample warps.
  std::function<std::int64_t(std::int64_t, std::int64_t, const PerAxis&)> offset;
  std::int64_t width = 1;
};

/// The cycles that the banks need for an access, over the fewest possible. They serve 128 bytes' worth of lanes at
/// once.
double conflicts_of(const WarpAccess& access, const Image& image) {
  constexpr std::int64_t samples = 3;
  const std::int64_t element_bytes = image.operand->element_bytes();
  const std::int64_t unit = std::max(bank_bytes, access.width * element_bytes);
  const std::int64_t lanes = banks * bank_bytes / unit;
  std::int64_t cycles = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    std::vector<std::int64_t> units;
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      units.push_back(access.offset((sample * lanes + lane) % warp_size, sample, image.strides) * element_bytes / unit);
    }
    std::ranges::sort(units);
    units.erase(std::ranges::unique(units).begin(), units.end());
    std::array<std::int64_t, banks> load{};
    for (const std::int64_t address : units) ++load.at(static_cast<std::size_t>(address % lanes));
    cycles += std::ranges::max(load);
  }
  return static_cast<double>(cycles) / samples;
}

/// The accesses of threads that take the points of `owner`'s copy.
WarpAccess copy_access(const Image& owner, std::int64_t width) {
  return {[threads = owner.threads](std::int64_t lane, std::int64_t sample, const PerAxis& strides) {
            return offset_at(threads, (sample * warp_size + lane) % size_of(threads), strides);
          },
          width};
}

/// The accesses to a fragment of mma.sync: each quad takes one of `lines`, and its lanes every `step`-th of `places`.
WarpAccess fragment_access(const Walk& lines, const Walk& places, std::int64_t step) {
  return {[=](std::int64_t lane, std::int64_t sample, const PerAxis& strides) {
    return offset_at(lines, (8 * sample + lane / 4) % size_of(lines), strides) +
           offset_at(places, (4 * sample + lane % 4) * step % size_of(places), strides);
  }};
}

/// The accesses of the plain engine. An operand has no stride on the group that it lacks.
WarpAccess grid_access(const Walk& batch, const Walk& rows, const Walk& columns, const Engine& engine) {
  return {[=](std::int64_t lane, std::int64_t sample, const PerAxis& strides) {
    const std::int64_t thread = sample * warp_size + lane;
    return offset_at(columns, thread % engine.column_groups, strides) +
           offset_at(rows, thread / engine.column_groups % engine.row_groups, strides) +
           offset_at(batch, thread / (engine.column_groups * engine.row_groups), strides);
  }};
}

void apply_padding(Image& image, const PerAxis& box, const PerAxis& padding) {
  std::int64_t size = 1;
  for (const ir::AxisId axis : image.axes) {
    if (box[axis] == 1) continue;
    image.strides[axis] = size + padding[axis];
    size = image.strides[axis] * box[axis];
  }
  image.bytes = round_up(size * image.operand->element_bytes(), 16);
}

/// Descends one axis at a time, trading conflicts in `use`, and in the copy itself, against size.
void pad(Image& image, const PerAxis& box, const WarpAccess& use) {
  const WarpAccess copy = copy_access(image, image.width);
  const auto dense_bytes = static_cast<double>(image.bytes);
  PerAxis padding(box.size());
  const auto badness = [&] {
    apply_padding(image, box, padding);
    return conflicts_of(use, image) + conflicts_of(copy, image) / 2 +
           3 * static_cast<double>(image.bytes) / dense_bytes;
  };
  const std::int64_t period = std::min(banks * bank_bytes / image.operand->element_bytes(), 16 * image.width);
  double least = badness();
  for (int pass = 0; pass < 2; ++pass) {
    for (const ir::AxisId axis : image.axes) {
      if (box[axis] == 1 || image.strides[axis] == 1) continue;
      std::int64_t best = padding[axis];
      for (padding[axis] = 0; padding[axis] < period; padding[axis] += image.width) {
        if (const double now = badness(); now < least) std::tie(least, best) = std::pair(now, padding[axis]);
      }
      padding[axis] = best;
      apply_padding(image, box, padding);
    }
  }
  image.conflicts = conflicts_of(use, image);
}

}  // namespace

bool lies_like(const Image& input, const Image& output) {
  return input.width > 1 && input.width <= output.width && input.axes.front() == output.axes.front();
}

Schedule pad_images(const Task& task, Schedule schedule) {
  const PerAxis& box = schedule.choice.box;
  if (task.engine == EngineKind::none) {
    for (Image& input : schedule.inputs) {
      pad(input, box, copy_access(schedule.output, lies_like(input, schedule.output) ? input.width : 1));
    }
    return schedule;
  }
  const Walk rows = walk_over(task.product.rows, box);
  const Walk columns = walk_over(task.product.columns, box);
  const Walk depth = walk_over(task.product.depth, box);
  const bool tensor = task.engine == EngineKind::tensor;
  const WarpAccess grid = grid_access(walk_over(task.product.batch, box), rows, columns, schedule.engine);
  pad(schedule.inputs[0], box, tensor ? fragment_access(rows, depth, 1) : grid);
  pad(schedule.inputs[1], box, tensor ? fragment_access(columns, depth, 1) : grid);
  pad(schedule.output, box, tensor ? fragment_access(rows, columns, 2) : grid);
  return schedule;
}

}  // namespace ricci::cuda::box
