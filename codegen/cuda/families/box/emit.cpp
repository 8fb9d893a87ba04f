#include "codegen/cuda/families/box/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>
#include <tuple>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/families/box/padding.hpp"
#include "codegen/cuda/families/fold.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda::box {
namespace {

Description& describe_image(Description& description, const Image& image, const Nest& nest, const PerAxis& box,
                            std::int64_t start) {
  Axes overshot;
  for (const Along& digit : image.rounds) {
    if (digit.size * digit.step > box[digit.axis]) overshot.push_back(digit.axis);
  }
  return description.walk("Threads", image.threads)
      .walk("Rounds", image.rounds)
      .bounds("in_box", overshot, box)
      .bounds("in_tensor", overhung(image.axes, nest.quanta, box), nest.kernel().axes)
      .offset("shared", image.strides)
      .number("shared_start", start);
}

/// Boxes that are neighbours in the memory of a large operand run at about the same time, which lengthens its runs.
/// When one tensor is transposed, those of the output matter more.
Walk box_order(const Nest& nest, const Schedule& schedule) {
  const PerAxis& box = schedule.choice.box;
  Axes axes = among(nest.parallel, nest.output().order);
  if (schedule.inputs.size() == 1 && !lies_like(schedule.inputs.front(), schedule.output)) {
    return walk_over_boxes(axes, nest.extents, box);
  }
  const double total = nest.output().bytes + largest_input(nest).bytes;
  const auto distance = [&](ir::AxisId axis) {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (const Operand* operand : {&nest.output(), &largest_input(nest)}) {
      if (operand->strides[axis] != 0 && 10 * operand->bytes > total) {
        least = std::min(least, std::abs(operand->strides[axis]) * box[axis]);
      }
    }
    return least;
  };
  std::ranges::stable_sort(axes, {}, distance);
  return walk_over_boxes(axes, nest.extents, box);
}

/// Returns what the schedule's text says of it.
std::string describe_order(Source& source, const Task& task, const Schedule& schedule) {
  const PerAxis& box = schedule.choice.box;
  const Target& target = task.settings->target;
  const Walk walk = box_order(*task.nest, schedule);
  if (const std::optional<Mirror> mirror = mirror_of(task, box)) {
    const std::int64_t step = box[mirror->faster];
    source.include("mirror.cuh");
    source.problem().type("Boxes",
                          fmt::format("Mirrored<{}, {}, {}, {}, {}>", to_source(walk), mirror->faster, mirror->slower,
                                      divide_up(task.nest->extents[mirror->faster], step), step));
    return " in mirrored pairs";
  }
  const std::int64_t together = target.multiprocessors * resident_blocks(task, schedule);
  const std::optional<Bands> bands = task.engine == EngineKind::none
                                         ? std::nullopt
                                         : find_bands(*task.nest, task.product, walk, box, together, target);
  if (!bands) {
    source.walk("Boxes", walk);
    return "";
  }
  const std::array walks = {source.walk_type(bands->down), source.walk_type(bands->across),
                            source.walk_type(bands->batch)};
  source.include("bands.cuh");
  source.problem().type("Boxes", fmt::format("Banded<{}, {}>", fmt::join(walks, ", "), bands->height));
  return fmt::format(" in bands of {}", bands->height);
}

/// Describes how results are stored, given the loads that the body takes from shared memory.
void describe_results(Source& source, const Task& task, const Schedule& schedule,
                      const std::vector<std::size_t>& held) {
  const Nest& nest = *task.nest;
  const Image& image = schedule.output;
  const PerAxis& box = schedule.choice.box;
  source.finish({nest.parallel.front(), image.width}, held);

  PerAxis access(box.size(), 1);
  access[nest.parallel.front()] = image.width;
  const bool reads_memory = nest.finish.inputs.size() > held.size() || !nest.finish.direct.empty();
  const std::int64_t rounds = size_of(image.rounds);
  const std::int64_t copies = most_copies(nest.finish) / image.width;
  const bool is_short = rounds <= std::min(copies, most_rounds);
  describe_image(source.part("Tile"), image, nest, box, 0)
      .type("Element", type_source(task.tile.type))
      .number("width", image.width)
      .number("alignment", std::min(task.tile.alignment, image.width * task.tile.element_bytes()))
      .clamp("inside", overhung(nest.parallel, nest.quanta, box), nest.kernel().axes, access)
      .number("together", reads_memory && is_short ? 4 : 1)
      .number("unrolling", is_short                              ? rounds
                           : rounds > most_rounds && copies >= 8 ? 8
                                                                 : 1);
}

void describe_fold(Source& source, const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  const PerAxis& box = schedule.choice.box;
  source.finish({});
  const auto [lines, members] = shares_of(task, schedule);
  const std::int64_t team = std::min({warp_size, members, std::max<std::int64_t>(schedule.choice.threads / lines, 1)});
  const Axes edges = overhung(nest.parallel, nest.quanta, box);
  source.problem()
      .flag("folds_rows", folds(nest, task.product.rows))
      .flag("folds_columns", folds(nest, task.product.columns))
      .walk("Parts", walk_over_boxes(without(nest.parallel, nest.output().order), nest.extents, box))
      .bounds("in_tensor", edges, nest.kernel().axes)
      .clamp("inside", edges, nest.kernel().axes, PerAxis(box.size(), 1))
      .number("team", static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(team))));
}

std::string describe_transpose(Source& source, const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  std::vector<std::string> held;
  std::int64_t start = 0;
  for (const Image& image : schedule.inputs) {
    held.push_back(input_name(nest.finish.inputs[held.size()]));
    Description& description = source.operand(held.back(), *image.operand, {image.width});
    describe_image(description, image, nest, schedule.choice.box, start)
        .flag("lies_like_output", lies_like(image, schedule.output));
    if (image.skewed_axis && image.strides[*image.skewed_axis] % image.width != 0 &&
        *image.skewed_axis != image.axes.front()) {
      description.number("skewed_axis", static_cast<std::int64_t>(*image.skewed_axis));
    }
    start += image.bytes;
  }
  describe_results(source, task, schedule, nest.finish.inputs);
  source.problem().list("Held", held);
  return "no sum";
}

std::string describe_engine(Source& source, const Task& task, const Engine& engine) {
  const std::string grid = fmt::format("Problem, {}, {}, {}, {}", engine.row_groups, engine.column_groups,
                                       engine.rows_each, engine.columns_each);
  if (task.engine == EngineKind::plain) {
    source.problem().type("Engine", fmt::format("PlainEngine<{}>", grid));
    return task.product.is_bilinear ? "multiply-adds" : "plain terms";
  }
  const Unit& unit = task.unit;
  source.include("box_tensor.cuh");
  source.problem()
      .type("Unit", to_source(unit, task.settings->target))
      .type("Engine", fmt::format("TensorEngine<{}>", grid));
  return fmt::format("mma.sync in {}", unit.element == DType::f32 ? "tf32" : to_string(unit.element));
}

std::string describe_product(Source& source, const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  const Product& product = task.product;
  const PerAxis& box = schedule.choice.box;
  const Image& left = schedule.inputs[0];
  const Image& right = schedule.inputs[1];
  for (const auto& [name, factor, image, start] : {std::tuple("Left", &product.left, &left, std::int64_t{0}),
                                                   std::tuple("Right", &product.right, &right, left.bytes)}) {
    Description& description = describe_image(source.factor(name, *factor, {image->width}), *image, nest, box, start);
    if (task.unit.packing() == 2) description.flag("has_pairs", has_pairs(task, *image));
  }
  source.product_term(product);
  if (nest.fold) {
    describe_fold(source, task, schedule);
  } else {
    describe_results(source, task, schedule, {});
    source.problem().flag("finishes_early", task.finishes_early).number("splits", schedule.splits);
  }
  source.groups(task.product, box);

  const std::string engine = describe_engine(source, task, schedule.engine);
  if (task.has_dynamic_sum && task.unit.passes > 1) {
    source.problem().function(
        "bool is_short(const Arguments& arguments)",
        fmt::format("{} < {}", to_string(exact_volume(product.depth, nest.kernel()), "arguments."),
                    terms_for_any_stages));
  }
  source.walk("Steps", walk_over_boxes(task.product.depth, nest.extents, box))
      .number("stages", schedule.choice.stages)
      .number("stage_bytes", stage_bytes(schedule))
      .number("threads", schedule.choice.threads)
      .flag("drifts", drifts(task, schedule))
      .bounds("in_sum", zeros_add_nothing(product) ? Axes{} : overhung(product.depth, nest.quanta, box),
              nest.kernel().axes)
      .size("split_stride", split_stride(nest, schedule.splits * schedule.parts));
  if (drifts(task, schedule)) source.problem().number("barrier_start", round_up(image_bytes(task, schedule), 8));
  return fmt::format("{} on {}x{}x{}x{}, {}{}, {} in {}", engine, volume(product.batch, box), volume(product.rows, box),
                     volume(product.columns, box), volume(product.depth, box), counted(schedule.choice.stages, "stage"),
                     drifts(task, schedule) ? " at each warp's pace" : "", nest.fold ? "folded" : "sum",
                     counted(schedule.splits * schedule.parts, "part"));
}

}  // namespace

codegen::Routine emit(const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  const Choice& choice = schedule.choice;
  const bool sums = task.engine != EngineKind::none;
  Source source(nest, !sums ? "box_map" : nest.fold ? "box_fold" : "box_product");
  const std::string work = sums ? describe_product(source, task, schedule) : describe_transpose(source, task, schedule);
  const std::string order = describe_order(source, task, schedule);
  return source.routine(
      "box", fmt::format("size {}{}, {} threads, {}", fmt::join(choice.box, "x"), order, choice.threads, work),
      {.blocks = schedule.boxes * schedule.splits,
       .threads = static_cast<int>(choice.threads),
       .shared_bytes = static_cast<int>(shared_bytes(task, schedule)),
       .grid = grid_of(nest, walk_over_boxes(nest.parallel, nest.extents, choice.box), 1, schedule.splits)},
      resident_blocks(task, schedule));
}

}  // namespace ricci::cuda::box
