#include "codegen/cuda/box/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "codegen/cuda/assembly.hpp"
#include "codegen/cuda/box/padding.hpp"
#include "codegen/cuda/source.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda::box {
namespace {

Description& describe_image(Description& description, const Image& image, const Nest& nest, const PerAxis& box,
                            std::int64_t start) {
  Axes overshot;
  for (const Along& digit : image.rounds) {
    if (digit.size * digit.step > box[digit.axis]) overshot.push_back(digit.axis);
  }
  Axes overhung;
  for (const ir::AxisId axis : image.axes) {
    if (nest.extents[axis] % box[axis] != 0) overhung.push_back(axis);
  }
  return description.walk("Threads", image.threads)
      .walk("Rounds", image.rounds)
      .bounds("in_box", overshot, box)
      .bounds("in_tensor", overhung, nest.extents)
      .offset("shared", image.strides)
      .number("shared_start", start);
}

/// Boxes that are neighbours in the memory of a large operand run at about the same time, which lengthens its runs.
Walk box_order(const Nest& nest, const PerAxis& box) {
  const double total = bytes_of(nest.output, nest.extents) + bytes_of(largest_input(nest), nest.extents);
  const auto distance = [&](ir::AxisId axis) {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (const Operand* operand : {&nest.output, &largest_input(nest)}) {
      if (operand->strides[axis] != 0 && 10 * bytes_of(*operand, nest.extents) > total) {
        least = std::min(least, std::abs(operand->strides[axis]) * box[axis]);
      }
    }
    return least;
  };
  Axes axes = nest.parallel;
  std::ranges::stable_sort(axes, {}, distance);
  return walk_over_boxes(axes, nest.extents, box);
}

std::string describe_transpose(Source& source, const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  std::int64_t start = 0;
  for (std::size_t input = 0; input < schedule.inputs.size(); ++input) {
    const Image& image = schedule.inputs[input];
    describe_image(source.input(input_name(input), *image.operand, {image.width}), image, nest, schedule.choice.box,
                   start)
        .flag("lies_like_output", lies_like(image, schedule.output));
    start += image.bytes;
  }
  source.term();
  source.problem().walk("Items", {{nest.parallel.front(), schedule.output.width}});
  return "no sum";
}

std::string describe_product(Source& source, const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  const PerAxis& box = schedule.choice.box;
  const Image& left = schedule.inputs[0];
  const Image& right = schedule.inputs[1];
  describe_image(source.input("Left", *left.operand, {left.width}), left, nest, box, 0).factor(task.product.left);
  describe_image(source.input("Right", *right.operand, {right.width}), right, nest, box, left.bytes)
      .factor(task.product.right);
  source.groups(task.product, box);

  const auto [row_groups, column_groups, rows_each, columns_each] = schedule.engine;
  const std::string grid = fmt::format("{}, {}, {}, {}", row_groups, column_groups, rows_each, columns_each);
  const bool tensor = task.engine == EngineKind::tensor;
  source.problem()
      .type("Engine", tensor ? fmt::format("TensorEngine<Problem, {}, {}>", grid, needs_pieces(task))
                             : fmt::format("PlainEngine<Problem, {}>", grid))
      .walk("Steps", walk_over_boxes(task.product.depth, nest.extents, box))
      .number("stages", schedule.choice.stages)
      .number("stage_bytes", stage_bytes(schedule))
      .number("splits", schedule.splits)
      .number("split_stride", split_stride(nest, schedule.splits));
  return fmt::format("{} on {}x{}x{}x{}, {}, sum in {}", tensor ? "mma.sync" : "multiply-adds",
                     volume(task.product.batch, box), volume(task.product.rows, box), volume(task.product.columns, box),
                     volume(task.product.depth, box), counted(schedule.choice.stages, "stage"),
                     counted(schedule.splits, "part"));
}

}  // namespace

codegen::Routine emit(const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  const Choice& choice = schedule.choice;
  const bool sums = task.engine != EngineKind::none;
  Source source(nest, sums ? "box_product" : "box_map");
  describe_image(source.output(nest.output, {schedule.output.width}), schedule.output, nest, choice.box, 0);
  source.finish();
  const std::string work = sums ? describe_product(source, task, schedule) : describe_transpose(source, task, schedule);
  source.problem().walk("Boxes", box_order(nest, choice.box));
  return source.routine("box", fmt::format("size {}, {} threads, {}", fmt::join(choice.box, "x"), choice.threads, work),
                        {.blocks = schedule.boxes * schedule.splits,
                         .threads = static_cast<int>(choice.threads),
                         .shared_bytes = static_cast<int>(shared_bytes(task, schedule))},
                        resident_blocks(task, schedule));
}

}  // namespace ricci::cuda::box
