#include "codegen/cpu/blocking/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "codegen/cpu/blocking/constants.hpp"
#include "codegen/cpu/blocking/instructions.hpp"
#include "codegen/cpu/blocking/traffic.hpp"
#include "codegen/cpu/nest/tile_cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu::blocking {
namespace {

constexpr double most_local_bytes = 3 << 20;

double cycles_of(const Work& work) {
  const auto [less, more] = std::minmax({work.instruction_cycles * work.slowdown, work.memory_cycles});
  return work.runs * (more + fitted.unhidden_share * less + fitted.call_cycles);
}

double factor_bytes(const Flow& flow, std::size_t index, const PerAxis& cache_tile) {
  return volume(flow.factor_orders[index], cache_tile) * bytes_of(flow.outline.factors[index].value);
}

double totals_bytes(const Flow& flow, const PerAxis& cache_tile) {
  if (!flow.strategy.holds_totals) return 0;
  return volume(flow.totals_order, cache_tile) * bytes_of(flow.outline.kernel->reductions[*flow.outline.root].body);
}

bool can_run(const Flow& flow, const PerAxis& cache_tile) {
  const auto is_cut = [&](ir::AxisId axis) { return flow.outline.kernel->axes[axis] != ir::Extent(cache_tile[axis]); };
  if (!flow.strategy.holds_totals && std::ranges::any_of(flow.outline.stepped, is_cut)) return false;
  double local_bytes = totals_bytes(flow, cache_tile);
  for (std::size_t index = 0; index < flow.outline.factors.size(); ++index) {
    if (flow.strategy.packs[index]) local_bytes += factor_bytes(flow, index, cache_tile);
  }
  return local_bytes <= most_local_bytes;
}

/// The runs of a pack count for a factor that is not packed too: they are how often it is fetched.
void count_runs(const Flow& flow, const PerAxis& cache_tile, Estimate& estimate) {
  const auto count = [&](ir::AxisId axis) { return real(divide_up(flow.outline.extents[axis], cache_tile[axis])); };
  // The last cache tiles are shorter.
  const auto wholes = [&](const AxisList& axes) {
    return volume(axes, flow.outline.extents) / volume(axes, cache_tile);
  };
  const auto counts = [&](const AxisList& axes) {
    double product = 1;
    for (const ir::AxisId axis : axes) product *= count(axis);
    return product;
  };
  estimate.cache_tiles = counts(flow.outline.parallel);
  estimate.whole_cache_tiles = wholes(flow.outline.parallel);
  estimate.core.runs = estimate.whole_cache_tiles * wholes(flow.outline.stepped);
  estimate.epilogue.runs = flow.strategy.holds_totals ? estimate.whole_cache_tiles : 0;
  const double steps = counts(flow.outline.stepped);
  estimate.packs.resize(flow.outline.factors.size());
  for (std::size_t index = 0; index < flow.outline.factors.size(); ++index) {
    estimate.packs[index] = {.runs = estimate.cache_tiles * steps * wholes(flow.factor_orders[index]) /
                                     counts(flow.factor_orders[index])};
    // Few lengths of a dynamic axis fill its last cache tile, which fetches the factor all the same.
    for (const ir::AxisId axis : flow.outline.parallel) {
      if (flow.outline.kernel->axes[axis].is_static() || flow.outline.factors[index].axes.contains(axis)) continue;
      const double likely = real(flow.outline.extents[axis]) / real(cache_tile[axis]) + 0.5;
      estimate.packs[index].runs *= std::max(likely, 1.0) / count(axis);
    }
  }

  estimate.kept.reset();
  if (steps > 1) return;
  const double tasks = std::min(estimate.cache_tiles, tasks_for_each_core * real(flow.outline.target.cores));
  double most_saved = 0;
  double kept_runs = 0;
  for (std::size_t index = 0; index < flow.outline.factors.size(); ++index) {
    const Factor& factor = flow.outline.factors[index];
    const bool fits = 2 * factor_bytes(flow, index, cache_tile) < real(flow.outline.target.l2_bytes);
    if (!flow.strategy.packs[index] && (!fits || is_crowded(flow, factor.operands.front(), cache_tile))) continue;
    const double own = counts(flow.factor_orders[index]);
    const double runs = estimate.packs[index].runs;
    const double needed = std::min(std::max(own, tasks), runs);
    const double saved = (runs - needed) * volume(flow.factor_orders[index], cache_tile);
    if (own == 1) {
      estimate.packs[index].runs = needed;
    } else if (saved > most_saved) {
      most_saved = saved;
      kept_runs = needed;
      estimate.kept = index;
    }
  }
  if (estimate.kept) estimate.packs[*estimate.kept].runs = kept_runs;
}

void add_factor(const Flow& flow, std::size_t index, const PerAxis& cache_tile, Estimate& estimate) {
  const Factor& factor = flow.outline.factors[index];
  const AxisList& order = flow.factor_orders[index];
  Work& core = estimate.core;
  Work& pack = estimate.packs[index];
  if (!flow.strategy.packs[index]) {
    const double share = std::exchange(pack.runs, 0) / core.runs;
    for (const Operand& operand : factor.operands) {
      core.memory_cycles += share * direct_cycles(flow, operand, cache_tile);
    }
    return;
  }
  const double arithmetic = volume(order, cache_tile) / real(flow.outline.lanes) * factor.instructions;
  pack.instruction_cycles =
      copy_instructions(flow, factor.operands.front(), order, cache_tile) + arithmetic / operations_per_cycle;
  pack.memory_cycles = spill_cycles(flow, factor_bytes(flow, index, cache_tile));
  core.memory_cycles += pack.memory_cycles;
  for (const Operand& operand : factor.operands) pack.memory_cycles += memory_cycles(flow, operand, cache_tile);
}

void add_results(const Flow& flow, const PerAxis& cache_tile, Estimate& estimate) {
  const std::vector<Operand>& ends = flow.outline.ends;
  if (!flow.strategy.holds_totals || may_take_one_step(flow.outline, flow.strategy, cache_tile, 1)) {
    estimate.epilogue.runs = 0;
    for (const Operand& operand : ends) estimate.core.memory_cycles += direct_cycles(flow, operand, cache_tile);
    return;
  }
  Work& epilogue = estimate.epilogue;
  epilogue.instruction_cycles = copy_instructions(flow, ends.front(), flow.totals_order, cache_tile);
  epilogue.memory_cycles = spill_cycles(flow, totals_bytes(flow, cache_tile));
  estimate.core.memory_cycles += epilogue.memory_cycles;
  for (const Operand& operand : ends) epilogue.memory_cycles += memory_cycles(flow, operand, cache_tile);
}

}  // namespace

double Estimate::cycles() const {
  double sum = cycles_of(core) + cycles_of(epilogue);
  for (const Work& pack : packs) sum += cycles_of(pack);
  return sum;
}

double Estimate::elapsed_cycles(const Target& target) const {
  const double shares = real(tasks(target));
  const double threads = std::min(shares, real(target.cores));
  const double rounds = std::ceil(shares / threads) + (threads > 1 ? fitted.straggler_rounds : 0);
  return cycles() *
         std::max(std::ceil(cache_tiles / shares) / cache_tiles * rounds, 1 / std::max(whole_cache_tiles, 1.0));
}

std::int64_t Estimate::tasks(const Target& target) const {
  const double cores = real(target.cores);
  const double wanted = std::clamp(cycles() / target.task_cycles, 1.0, tasks_for_each_core * cores);
  const double even = wanted > cores ? std::floor(wanted / cores) * cores : std::floor(wanted);
  return static_cast<std::int64_t>(std::ceil(cache_tiles / std::ceil(cache_tiles / even)));
}

bool may_take_one_step(const Outline& outline, const Strategy& strategy, const PerAxis& cache_tile, int shrinkage) {
  const auto is_dynamic = [&](ir::AxisId axis) { return !outline.kernel->axes[axis].is_static(); };
  const auto may_fit = [&](ir::AxisId axis) {
    return outline.extents[axis] <= (is_dynamic(axis) ? shrinkage : 1) * cache_tile[axis];
  };
  return outline.kernel->stores.size() == 1 && outline.ends.front().strides[strategy.groups.front().front()] == 1 &&
         std::ranges::any_of(outline.stepped, is_dynamic) && std::ranges::all_of(outline.stepped, may_fit);
}

bool estimate_cache_tile(const Flow& flow, const PerAxis& cache_tile, Estimate& estimate) {
  if (!can_run(flow, cache_tile)) return false;
  estimate.core = {.instruction_cycles = core_instructions(flow, cache_tile),
                   .slowdown = slowdown_by_caches(flow, cache_tile)};
  count_runs(flow, cache_tile, estimate);
  for (std::size_t index = 0; index < flow.outline.factors.size(); ++index) {
    add_factor(flow, index, cache_tile, estimate);
  }
  for (const Operand& operand : flow.outline.middle) {
    estimate.core.memory_cycles += direct_cycles(flow, operand, cache_tile);
  }
  add_results(flow, cache_tile, estimate);
  return true;
}

}  // namespace ricci::cpu::blocking
