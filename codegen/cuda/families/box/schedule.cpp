#include "codegen/cuda/families/box/schedule.hpp"

#include <algorithm>
#include <utility>

#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/families/epilogue_reduction.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/ir/lowered.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

constexpr std::int64_t most_sums_each = 72;
constexpr std::int64_t most_f64_tile_sums = 64;

/// Threads take the fastest axes and rounds the rest, so that each offset is a thread's part plus a constant.
SharedTile make_shared_tile(const Operand& operand, Axes axes, const Nest& nest, const Choice& choice) {
  SharedTile shared_tile{.operand = &operand, .axes = std::move(axes), .strides = PerAxis(nest.extents.size())};
  if (!shared_tile.axes.empty()) {
    const std::int64_t length = choice.tile[shared_tile.axes.front()];
    shared_tile.width = access_width(operand, nest.extents, shared_tile.axes.front(), length & -length);
  }
  std::int64_t spare_threads = choice.threads;
  std::int64_t size = 1;
  for (const ir::AxisId axis : shared_tile.axes) {
    if (choice.tile[axis] == 1) continue;
    const std::int64_t step = size == 1 ? shared_tile.width : 1;
    const std::int64_t accesses = choice.tile[axis] / step;
    const std::int64_t rounds = divide_up(accesses, spare_threads);
    const std::int64_t threads = divide_up(accesses, rounds);
    if (threads > 1) shared_tile.threads.push_back({axis, threads, step});
    if (rounds > 1) shared_tile.rounds.push_back({axis, rounds, threads * step});
    spare_threads /= threads;
    shared_tile.strides[axis] = std::exchange(size, size * choice.tile[axis]);
  }
  shared_tile.bytes = round_up(size * operand.element_bytes(), 16);
  return shared_tile;
}

/// A factor's shared tile spans all of its groups, so that where a tile overhangs the sum, both factors are zero.
SharedTile factor_tile(const Factor& factor, const Axes& lines, const Task& task, const Choice& choice) {
  return make_shared_tile(factor.operand, ordered_as(factor.operand, factor_axes(task.product, lines)), *task.nest,
                          choice);
}

/// What working out results takes beside the values themselves.
std::int64_t epilogue_registers(const Task& task) {
  const Body& epilogue = task.nest->epilogue;
  const double work =
      epilogue.operations.plain + 2 * epilogue.operations.f64 + 4 * static_cast<double>(epilogue.direct.size());
  return work <= 8 ? 0 : static_cast<std::int64_t>(std::min(work, 40.0));
}

std::int64_t tensor_registers(const Unit& unit, const Engine& engine, std::int64_t sums, bool has_steps) {
  const bool is_f64 = unit.element == DType::f64;
  // Each line has an offset. The right fragments are held for a whole turn, with negated pieces for a complex product.
  // In f64 so are most of the left ones.
  const std::int64_t right_parts = unit.right_parts + (!is_f64 && unit.left_parts + unit.right_parts == 4 ? 1 : 0);
  const std::int64_t lines =
      (2 + (is_f64 ? 6 : 2) * unit.left_parts) * engine.rows_each + (1 + 4 * right_parts) * engine.columns_each;
  const std::int64_t rest = 42 + (unit.is_complex ? 16 : 0) + (is_f64 && has_steps ? 16 : 0);
  return rest + lines + (has_steps && !unit.sums_in_place ? 2 : 1) * sums;
}

std::int64_t registers_of(const Task& task, const Engine& engine, bool has_steps) {
  const auto words = divide_up(static_cast<std::int64_t>(ricci::size_of(task.nest->type())), 4);
  const std::int64_t sums = words * sums_each(task, engine);
  const std::int64_t lines = engine.rows_each + engine.columns_each;
  const std::int64_t for_epilogue =
      34 + epilogue_registers(task) + (task.nest->epilogue_reduction ? sums + 4 * lines : 0);
  if (task.engine == EngineKind::tensor) {
    return std::max(for_epilogue, tensor_registers(task.unit, engine, sums, has_steps));
  }
  return std::max(for_epilogue, 34 + sums + (2 * words + 1) * lines);
}

/// The grid that leaves each warp or thread the least to do.
std::optional<Engine> choose_engine(const Task& task, const Choice& choice) {
  const bool tensor = task.engine == EngineKind::tensor;
  const std::int64_t groups = choice.threads / (tensor ? warp_size : 1) / volume(task.product.batch, choice.tile);
  const std::int64_t rows = divide_up(volume(task.product.m, choice.tile), tensor ? 16 : 1);
  const std::int64_t columns = divide_up(volume(task.product.n, choice.tile), tensor ? 8 : 1);
  const auto work = [&](const Engine& engine) {
    return engine.rows_each * engine.columns_each + (tensor ? 4 : 2) * engine.rows_each + 2 * engine.columns_each;
  };
  const std::int64_t most_sums = task.unit.element == DType::f64 ? most_f64_tile_sums : most_sums_each;
  std::optional<Engine> best;
  for (std::int64_t columns_each = 1; columns_each <= std::min<std::int64_t>(columns, 12); ++columns_each) {
    const std::int64_t column_groups = divide_up(columns, columns_each);
    if (column_groups > groups) continue;
    const std::int64_t rows_each = divide_up(rows, groups / column_groups);
    const Engine engine{divide_up(rows, rows_each), column_groups, rows_each, columns_each};
    if (rows_each <= 12 && sums_each(task, engine) <= most_sums && (!best || work(engine) < work(*best))) best = engine;
  }
  return best;
}

std::int64_t count_tiles(const Axes& axes, const PerAxis& extents, const PerAxis& tile) {
  std::int64_t count = 1;
  for (const ir::AxisId axis : axes) count *= divide_up(extents[axis], tile[axis]);
  return count;
}

/// False if the code would be too long, or the tiles' partial results do not fit in scratch memory.
bool schedule_epilogue_reduction(const Task& task, Schedule& schedule) {
  const Nest& nest = *task.nest;
  // Sums in registers need a copy of the epilogue reduction's body each. Here more copies pay, for the product's sake.
  if (sums_each(task, schedule.engine) > 4 * most_copies(nest.epilogue)) return false;
  const auto [lines, members] = shares_of(task, schedule);
  const std::int64_t pitch = members | 1;  // As in box_reduce.cuh.
  schedule.output.bytes = lines * pitch * nest.output().element_bytes();
  schedule.parts = count_tiles(without(nest.parallel, nest.output().order), nest.extents, schedule.choice.tile);
  return static_cast<double>(schedule.parts) * nest.output().bytes <=
         static_cast<double>(task.scratch_left - compiler::workspace_alignment);
}

bool suits_tensor_cores(const Task& task, const PerAxis& tile, std::int64_t steps) {
  const std::int64_t depth = volume(task.product.k, tile);
  return allows_stages(task.unit, depth, steps, volume(task.product.k, task.nest->extents), task.settings->target) &&
         (zeros_add_nothing(task.product) || overhung(task.product.k, task.nest->quanta, tile).empty());
}

/// Other units take too little time over a stage. A barrier only counts copies that bypass the registers.
bool may_drift(const Task& task, const Schedule& schedule) {
  const auto is_copied_whole = [](const SharedTile& shared_tile) {
    const std::int64_t bytes = shared_tile.width * shared_tile.operand->element_bytes();
    return bytes >= 4 && shared_tile.operand->alignment >= bytes;
  };
  return task.unit.element == DType::f64 && schedule.choice.stages > 2 && schedule.choice.threads >= 256 &&
         std::ranges::all_of(schedule.inputs, is_copied_whole);
}

bool schedule_product(const Task& task, Schedule& schedule) {
  const Nest& nest = *task.nest;
  const Product& product = task.product;
  Choice& choice = schedule.choice;
  const std::int64_t steps = count_tiles(product.k, nest.extents, choice.tile);
  if (task.engine == EngineKind::tensor && !suits_tensor_cores(task, choice.tile, steps)) return false;
  const std::optional<Engine> engine = choose_engine(task, choice);
  if (!engine) return false;

  schedule.engine = *engine;
  schedule.inputs = {factor_tile(product.left, product.m, task, choice),
                     factor_tile(product.right, product.n, task, choice)};
  schedule.registers = registers_of(task, *engine, steps > 1);
  schedule.steps = steps;
  if (nest.epilogue_reduction) {
    if (!schedule_epilogue_reduction(task, schedule)) return false;
  } else {
    const std::int64_t room = task.settings->target.multiprocessors * resident_blocks(task, schedule) / schedule.tiles;
    schedule.splits = feasible_splits(nest, std::min(room, steps / 4), steps, task.scratch_left);
  }
  schedule.steps = divide_up(steps, schedule.splits);
  if (!task.has_dynamic_sum) choice.stages = steps == 1 ? 1 : std::min(choice.stages, schedule.steps + 1);
  return true;
}

/// False if the code would be too long.
bool schedule_transpose(const Task& task, Schedule& schedule) {
  const Nest& nest = *task.nest;
  const Choice& choice = schedule.choice;
  schedule.choice.stages = 1;
  const std::int64_t elements = size_of(schedule.output.rounds) * schedule.output.width;
  schedule.registers = 24 + std::min<std::int64_t>(elements, 40) + epilogue_registers(task);
  if (task.has_early_epilogue) {
    schedule.inputs = {make_shared_tile(task.staged, task.staged.order, nest, choice)};
    return size_of(schedule.inputs.front().rounds) <= most_copies(nest.epilogue);
  }
  for (const std::size_t load : nest.epilogue.inputs) {
    schedule.inputs.push_back(make_shared_tile(nest.loads[load], nest.loads[load].order, nest, choice));
  }
  return true;
}

}  // namespace

bool is_stencil_in_one_layout(const Nest& nest) {
  const Axes& order = largest_input(nest).order;
  const auto lies_alike = [&](const Operand& input) {
    return input.order.empty() || input.order.front() == order.front();
  };
  if (nest.outputs.size() > 1 || nest.epilogue.can_fault || order.empty() || order.size() != nest.parallel.size()) {
    return false;
  }
  const bool crosses_under_guards = !nest.epilogue.direct.empty() && order.front() != nest.parallel.front();
  return (nest.epilogue.inputs.size() > nest.inputs.size() || crosses_under_guards) &&
         std::ranges::all_of(nest.inputs, lies_alike);
}

Task make_task(const Nest& nest, const Settings& settings, std::int64_t scratch_left, EngineKind engine,
               Product product) {
  const Body& epilogue = nest.epilogue;
  Task task{.nest = &nest,
            .settings = &settings,
            .scratch_left = scratch_left,
            .engine = engine,
            .product = std::move(product),
            .has_dynamic_sum = nest.is_dynamic(nest.summed),
            .has_early_epilogue = epilogue.is_local && epilogue.inputs.empty() && epilogue.values.size() == 1 &&
                                  most_copies(epilogue) >= most_sums_each,
            .staged = nest.output(),
            .epilogue_cycles = issue_cycles(epilogue.operations, settings.target)};
  if (engine == EngineKind::none) {
    task.has_early_epilogue = is_stencil_in_one_layout(nest);
    if (task.has_early_epilogue) {
      task.staged = largest_input(nest);
      task.staged.type = nest.type();
      task.staged.widest = 1;  // A shifted vector is not aligned.
    }
    return task;
  }
  if (!task.has_early_epilogue) {
    task.staged.type = nest.type();
    task.staged.alignment = 16;
  }
  const auto cycles_of = [&](const Factor& factor) {
    return issue_cycles(make_body(nest.kernel(), {factor.value}).operations, settings.target);
  };
  task.left_cycles = cycles_of(task.product.left);
  task.right_cycles = cycles_of(task.product.right);
  task.term_cycles =
      std::max(multiply_add_cycles(nest.type(), settings.target),
               issue_cycles(nest.term.operations, settings.target) - task.left_cycles - task.right_cycles);
  if (engine == EngineKind::tensor) task.unit = unit_for(nest, task.product, settings).value_or(Unit{});
  return task;
}

std::optional<Schedule> make_schedule(const Task& task, const Choice& choice) {
  const Nest& nest = *task.nest;
  double points = 1;
  for (const std::int64_t length : choice.tile) points *= static_cast<double>(length);
  if (points > 1e8) return {};

  const bool sums = task.engine != EngineKind::none;
  Schedule schedule{.choice = choice,
                    .output = make_shared_tile(sums ? task.staged : nest.output(),
                                               nest.epilogue_reduction ? Axes{} : nest.parallel, nest, choice),
                    .tiles = count_tiles(nest.parallel, nest.extents, choice.tile)};
  if (!(sums ? schedule_product(task, schedule) : schedule_transpose(task, schedule))) return {};
  const auto is_long = [](const SharedTile& shared_tile) { return size_of(shared_tile.rounds) > most_rounds; };
  if (std::ranges::any_of(schedule.inputs, is_long)) return {};
  // Large tiles are worth a loop over the output's rounds in f64, where no other family has them.
  if (is_long(schedule.output) && task.unit.element != DType::f64) return {};
  if (resident_blocks(task, schedule) == 0) return {};
  return schedule;
}

bool has_pairs(const Task& task, const SharedTile& factor) {
  return task.unit.packing() == 2 && factor.width > 1 && factor.axes.front() == task.product.k.front();
}

bool drifts(const Task& task, const Schedule& schedule) {
  // Other blocks would fill the gaps anyway.
  return may_drift(task, schedule) && resident_blocks(task, schedule) == 1;
}

bool zeros_add_nothing(const Product& product) {
  return product.is_bilinear && product.left.kind == Factor::Kind::plain && product.right.kind == Factor::Kind::plain;
}

std::optional<Mirror> mirror_of(const Task& task, const PerAxis& tile) {
  return task.engine == EngineKind::none ? find_mirror(*task.nest, tile, task.settings->target) : std::nullopt;
}

Shares shares_of(const Task& task, const Schedule& schedule) {
  const Product& product = task.product;
  const bool tensor = task.engine == EngineKind::tensor;
  Shares shares{.lines = volume(product.batch, schedule.choice.tile)};
  const auto add = [&](const Axes& group, std::int64_t members) {
    if (epilogue_reduces(*task.nest, group)) {
      shares.members *= members;
    } else {
      shares.lines *= volume(group, schedule.choice.tile);
    }
  };
  add(product.m, schedule.engine.row_groups * (tensor ? 8 : 1));
  add(product.n, schedule.engine.column_groups * (tensor ? 4 : 1));
  return shares;
}

std::int64_t sums_each(const Task& task, const Engine& engine) {
  return engine.rows_each * engine.columns_each * (task.engine == EngineKind::tensor ? 4 : 1);
}

std::int64_t stage_bytes(const Schedule& schedule) {
  std::int64_t bytes = 0;
  for (const SharedTile& shared_tile : schedule.inputs) bytes += shared_tile.bytes;
  return bytes;
}

std::int64_t shared_tile_bytes(const Task& task, const Schedule& schedule) {
  const std::int64_t steps = task.has_dynamic_sum ? schedule.choice.stages : schedule.steps;
  const std::int64_t ring = std::min(schedule.choice.stages, steps) * stage_bytes(schedule);
  return task.engine == EngineKind::none ? ring : std::max(ring, schedule.output.bytes);
}

std::int64_t shared_bytes(const Task& task, const Schedule& schedule) {
  constexpr std::int64_t barrier_bytes = 8;
  const std::int64_t bytes = shared_tile_bytes(task, schedule);
  return may_drift(task, schedule) ? round_up(bytes, barrier_bytes) + 2 * schedule.choice.stages * barrier_bytes
                                   : bytes;
}

std::int64_t resident_blocks(const Task& task, const Schedule& schedule) {
  const Target& target = task.settings->target;
  const std::int64_t by_memory = blocks_by_shared_memory(shared_bytes(task, schedule), target);
  const std::int64_t warps = std::min<std::int64_t>(warps_by_registers(schedule.registers), target.warps);
  return std::min({by_memory, warps / (schedule.choice.threads / warp_size), std::int64_t{16}});
}

}  // namespace ricci::cuda::box
