#include "codegen/cuda/box/estimate.hpp"

#include <algorithm>

#include "codegen/cuda/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

/// Between the L2 cache and one multiprocessor, while the others are busy too.
constexpr double link_bytes_per_cycle = 24;

/// What one block asks of each unit of its multiprocessor.
struct Demand {
  double instructions = 0;   ///< Issued for warps; four go in a cycle.
  double access_cycles = 0;  ///< Of the unit that serves shared memory and the L1 cache.
  double tensor_cycles = 0;
  double cache_bytes = 0;

  void add(const Demand& more, double times) {
    instructions += times * more.instructions;
    access_cycles += times * more.access_cycles;
    tensor_cycles += times * more.tensor_cycles;
    cache_bytes += times * more.cache_bytes;
  }
};

double real(std::int64_t value) { return static_cast<double>(value); }

double words_of(const Image& image) { return real(divide_up(image.operand->element_bytes(), 4)); }

Demand copy_demand(const Image& image, const Schedule& schedule) {
  const Runs runs = runs_in(*image.operand, schedule.choice.box);
  const double warps = real(divide_up(size_of(image.threads), warp_size));
  const double accesses = warps * real(size_of(image.rounds));
  return {.instructions = 4 * accesses + 12 * warps,
          .access_cycles = runs.lines() + std::max(accesses, real(image.bytes) / 128),
          .cache_bytes = runs.sector_bytes()};
}

/// For one warp and one step.
Demand engine_demand(const Task& task, const Schedule& schedule) {
  const Engine& engine = schedule.engine;
  const Target& target = task.settings->target;
  const std::int64_t depth = volume(task.product.depth, schedule.choice.box);
  const bool tensor = task.engine == EngineKind::tensor;
  const double turns = real(tensor ? divide_up(depth, 8) : depth);
  const double left = turns * real(engine.rows_each) * (tensor ? 4 : 1);
  const double right = turns * real(engine.columns_each) * (tensor ? 2 : 1);
  const double products = turns * real(engine.rows_each * engine.columns_each);
  Demand demand{.access_cycles = left * schedule.inputs[0].conflicts * words_of(schedule.inputs[0]) +
                                 right * schedule.inputs[1].conflicts * words_of(schedule.inputs[1])};
  if (tensor) {
    const double mmas = products * (needs_pieces(task) ? 3 : 1);
    demand.instructions = 20 + 4.5 * (left + right) + mmas + 2 * real(sums_each(task, engine));
    demand.tensor_cycles = mmas * 2048 * target.multiprocessors * target.clock_hertz / target.tf32_flops_per_second;
  } else {
    demand.instructions = 20 + left + right + products * multiply_add_cycles(task.nest->term.type, target);
  }
  return demand;
}

/// For the whole block: getting the results into the output's order.
Demand result_demand(const Task& task, const Schedule& schedule) {
  const Image& output = schedule.output;
  if (task.engine != EngineKind::none) {
    const double stores = real(schedule.choice.threads / warp_size * sums_each(task, schedule.engine));
    return {.instructions = 3 * stores, .access_cycles = stores * output.conflicts * words_of(output)};
  }
  const double loads = real(divide_up(size_of(output.threads), warp_size) * size_of(output.rounds) * output.width);
  Demand demand;
  for (const Image& input : schedule.inputs) demand.add({1, input.conflicts * words_of(input)}, loads);
  return demand;
}

}  // namespace

double estimate_seconds(const Task& task, const Schedule& schedule) {
  const Target& target = task.settings->target;
  const double warps = real(schedule.choice.threads / warp_size);
  const double steps = real(schedule.steps);
  Demand demand{.instructions = warps * (40 + 12 * real(std::ssize(task.nest->extents)))};
  Demand stage;
  for (const Image& input : schedule.inputs) stage.add(copy_demand(input, schedule), 1);
  const Demand store = copy_demand(schedule.output, schedule);
  demand.add(stage, steps);
  if (task.engine != EngineKind::none) demand.add(engine_demand(task, schedule), warps * steps);
  demand.add(result_demand(task, schedule), 1);
  demand.add(store, 1);

  // Within a block, only the later stages' copies overlap with arithmetic.
  const double ahead = real(std::max<std::int64_t>(schedule.choice.stages - 1, 1));
  const double alone =
      std::max({3 * demand.instructions / warps, demand.instructions / 3, demand.access_cycles, demand.tensor_cycles});
  const double fetch = stage.cache_bytes / link_bytes_per_cycle;
  const double later_fetches = (steps - 1) * std::max(fetch, (memory_latency_cycles + fetch) / ahead);
  const double lifetime = 1.5 * memory_latency_cycles + fetch + std::max(alone, later_fetches + alone / steps) +
                          store.cache_bytes / link_bytes_per_cycle;

  const double blocks = real(schedule.boxes * schedule.splits);
  return overlapped({memory_seconds(*task.nest, schedule.choice.box, target),
                     blocks * demand.cache_bytes / target.cache_bytes_per_second,
                     blocks_seconds(blocks, demand.instructions / 4, target),
                     blocks_seconds(blocks, demand.access_cycles, target),
                     blocks_seconds(blocks, demand.tensor_cycles, target),
                     blocks_seconds(blocks, lifetime, target, resident_blocks(task, schedule))});
}

}  // namespace ricci::cuda::box
