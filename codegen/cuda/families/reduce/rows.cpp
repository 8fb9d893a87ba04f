#include "codegen/cuda/families/reduce/rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/reduce/constants.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/model/streaming.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda {
namespace {

constexpr std::int64_t most_threads = 1024;
constexpr std::int64_t most_rounds = 16;

/// A body and the outputs that it stores.
struct Storing {
  Body body{};
  std::vector<Operand> outputs{};
};

/// A kernel as passes over rows.
struct Rows {
  Axes row{};
  Axes others{};
  std::vector<std::size_t> reductions{};
  std::vector<Body> passes{};
  std::vector<std::size_t> held{};
  Storing epilogue{};
  Storing summary{};
};

struct RowSchedule {
  bool along_sum = true;
  VectorShape vector{};
  Walk rows{};
  Walk row{};
  std::int64_t group_size = 1;
  std::int64_t rounds = 1;

  std::int64_t threads() const { return std::max(group_size, streaming_threads); }
  std::int64_t groups() const { return threads() / group_size; }
  std::int64_t blocks() const { return divide_up(size_of(rows), groups()); }
  std::int64_t turns() const { return divide_up(size_of(row), group_size * rounds); }
};

/// The reductions with one result for each row, where a row is as long as it can be.
std::vector<std::size_t> row_reductions(const Nest& nest) {
  const ir::Kernel& kernel = nest.kernel();
  const std::vector<std::size_t> looped = reductions_in_loops(kernel, nest.epilogue.values);
  std::vector<std::size_t> reductions;
  for (std::size_t reduction = 0; reduction < kernel.reductions.size(); ++reduction) {
    if (kernel.reductions[reduction].rounds() && contains(looped, reduction)) {
      continue;  // A reduction group would sum it in another order.
    }
    if (without(varying_axes(kernel, result_of(kernel, reduction)), nest.parallel).empty()) {
      reductions.push_back(reduction);
    }
  }
  if (reductions.empty()) return {};
  const auto terms = [&](std::size_t reduction) { return volume(kernel.reductions[reduction].axes, nest.extents); };
  const Axes row = kernel.reductions[std::ranges::max(reductions, {}, terms)].axes;
  std::erase_if(reductions, [&](std::size_t reduction) {
    return !std::ranges::is_permutation(kernel.reductions[reduction].axes, row);
  });
  return reductions;
}

std::optional<Rows> as_rows(const Nest& nest) {
  const ir::Kernel& kernel = nest.kernel();
  Rows rows{.reductions = row_reductions(nest)};
  if (rows.reductions.empty()) return {};
  const bool takes_one_pass = rows.reductions == nest.sums && among(reductions_in(nest.term.values), nest.sums).empty();
  if (takes_one_pass) return {};

  rows.row = ordered_as(largest_input(nest), kernel.reductions[rows.reductions.front()].axes);
  rows.others = ordered_as(largest_input(nest), without(nest.parallel, rows.row));
  for (const std::size_t reduction : rows.reductions) {
    rows.passes.push_back(terms_of(kernel, {reduction}, rows.reductions));
    rows.held = joined(rows.held, without(rows.passes.back().inputs, rows.held));
  }
  for (std::size_t store = 0; store < kernel.stores.size(); ++store) {
    Storing& storing = among(nest.outputs[store].order, rows.row).empty() ? rows.summary : rows.epilogue;
    storing.body.values.push_back(kernel.stores[store].value);
    storing.outputs.push_back(nest.outputs[store]);
  }
  for (Storing* storing : {&rows.epilogue, &rows.summary}) {
    storing->body = make_body(kernel, std::move(storing->body.values), rows.reductions);
  }
  return rows;
}

/// An estimate, for each thread. Beside what it holds, it has a value in the making for each element.
std::int64_t registers_of(const Nest& nest, const Rows& rows, const RowSchedule& schedule) {
  std::int64_t bytes = 4;
  for (const ir::Scalar& term : rows.passes.back().values) {
    bytes = std::max(bytes, static_cast<std::int64_t>(ricci::size_of(term.type)));
  }
  for (const std::size_t load : rows.held) bytes += nest.loads[load].element_bytes();
  return 24 + divide_up(schedule.rounds * schedule.vector.width * bytes, 4);
}

bool fits(const Nest& nest, const Rows& rows, const RowSchedule& schedule) {
  constexpr std::int64_t most_registers = 128;
  const auto is_small = [&](const Body& body) { return schedule.rounds * schedule.vector.width <= most_copies(body); };
  return schedule.rounds <= most_rounds && is_small(rows.epilogue.body) && std::ranges::all_of(rows.passes, is_small) &&
         registers_of(nest, rows, schedule) <= std::min(most_registers, 65536 / schedule.threads());
}

std::int64_t resident_blocks(const Nest& nest, const Rows& rows, const RowSchedule& schedule, const Target& target) {
  const std::int64_t warps =
      std::min<std::int64_t>(2048 / round_up(registers_of(nest, rows, schedule), 8), target.warps);
  return std::max<std::int64_t>(warps * warp_size / schedule.threads(), 1);
}

double estimate_seconds(const Nest& nest, const Rows& rows, const RowSchedule& schedule, const Target& target) {
  const auto tile = [&](std::int64_t row_count, std::int64_t vectors) {
    return covering(covering(PerAxis(nest.extents.size(), 1), schedule.rows, row_count), schedule.row, vectors);
  };
  const std::int64_t neighbours = std::min(warp_size, schedule.along_sum ? schedule.group_size : schedule.groups());
  const StreamingWork work{.vector = schedule.vector,
                           .summed = rows.row,
                           .warp_tile = schedule.along_sum ? tile(warp_size / neighbours, neighbours)
                                                           : tile(neighbours, warp_size / neighbours),
                           .block_tile = tile(schedule.groups(), schedule.group_size * schedule.rounds)};
  const auto passes = static_cast<double>(rows.passes.size());
  const double readings = schedule.turns() == 1 ? 1 : passes + (rows.epilogue.outputs.empty() ? 0 : 1);

  VectorDemand demand = demand_of(nest, rows.epilogue.body, work, target, rows.held);
  for (const Body& pass : rows.passes) demand.add(demand_of(nest, pass, work, target, rows.held));
  for (const Operand& output : rows.epilogue.outputs) demand.add(demand_of(nest, output, work));
  double held_bytes = 0;
  double sector_bytes = 0;
  for (const std::size_t load : rows.held) {
    demand.add(demand_of(nest, nest.loads[load], work), readings);
    held_bytes += nest.loads[load].bytes;
    sector_bytes += readings * runs_in(nest.loads[load], work.block_tile, nest.extents).sector_bytes();
  }

  // Rows are read again from the L2 cache, unless those under way together overflow it.
  const auto blocks = static_cast<double>(schedule.blocks());
  const std::int64_t resident = resident_blocks(nest, rows, schedule, target);
  const double under_way = std::min(1.0, static_cast<double>(resident * target.multiprocessors) / blocks);
  const double again = under_way * held_bytes < target.cache_bytes / 2 ? 0 : (readings - 1) * held_bytes;

  const auto turns = static_cast<double>(schedule.turns());
  const double warps = static_cast<double>(schedule.threads()) / warp_size;
  const double warp_vectors = warps * static_cast<double>(schedule.rounds) * turns;
  const double results = schedule.along_sum ? 1 : static_cast<double>(schedule.vector.width);
  const double combining = row_costs.setup_instructions + passes * results *
                                                              (row_costs.instructions_per_result +
                                                               row_costs.instructions_per_tree_level *
                                                                   std::log2(static_cast<double>(schedule.group_size)));
  const double instructions = warp_vectors * demand.instructions + warps * combining;
  const double lifetime = (readings * turns + passes * row_costs.latencies_per_pass) * common.memory_latency_cycles +
                          instructions * row_costs.cycles_per_instruction;
  return overlapped({memory_seconds(nest, work.block_tile, target) + again / target.memory_bytes_per_second,
                     cache_seconds(blocks * turns * sector_bytes, 0, target),
                     blocks_seconds(blocks, warp_vectors * demand.lines * common.cycles_per_line, target),
                     blocks_seconds(blocks, instructions / common.instructions_per_cycle, target),
                     blocks_seconds(blocks, lifetime, target, resident)});
}

codegen::Routine emit(const Nest& nest, const Rows& rows, const RowSchedule& schedule) {
  Source source(nest, "rows");
  std::vector<std::string> held;
  for (const std::size_t load : rows.held) {
    const Operand& operand = nest.loads[load];
    held.push_back(source.operand(input_name(load), operand, access_of(operand, nest.extents, schedule.vector)).name());
  }
  std::vector<std::string> passes;
  std::size_t widest_total = 0;
  for (std::size_t i = 0; i < rows.passes.size(); ++i) {
    Description& pass =
        source.steps(fmt::format("Pass{}", i), rows.passes[i], {rows.reductions[i]}, schedule.vector, rows.held);
    pass.function(fmt::format("Value& total({}& sums)", source.totals(rows.reductions)),
                  rows.reductions.size() == 1 ? "sums" : fmt::format("sums.sum{}", rows.reductions[i]));
    passes.push_back(pass.name());
    widest_total = std::max(widest_total, ricci::size_of(rows.passes[i].values.front().type));
  }
  const VectorShape across = schedule.along_sum ? VectorShape{} : schedule.vector;
  if (!rows.epilogue.outputs.empty()) {
    source.results("Epilogue", rows.epilogue.body, rows.epilogue.outputs, joined(rows.row, rows.others),
                   schedule.vector, rows.held);
  }
  if (!rows.summary.outputs.empty()) {
    source.results("Summary", rows.summary.body, rows.summary.outputs, rows.others, across);
  }
  source.problem()
      .type("Totals", "::" + source.totals(rows.reductions))
      .list("Held", held)
      .list("Passes", passes)
      .number("threads", schedule.threads())
      .number("group_size", schedule.group_size)
      .flag("along_sum", schedule.along_sum)
      .number("width", schedule.vector.width)
      .number("rounds", schedule.rounds);
  source.walk("Rows", schedule.rows);
  source.walk("Row", schedule.row);
  return source.routine(
      "reduce",
      fmt::format("{} over rows that are {}, vectors of {} {} them, reduction groups of {}",
                  counted(std::ssize(rows.passes), "sum"), schedule.turns() == 1 ? "held in registers" : "read again",
                  schedule.vector.width, schedule.along_sum ? "along" : "across", schedule.group_size),
      {.blocks = schedule.blocks(),
       .threads = static_cast<int>(schedule.threads()),
       .shared_bytes = static_cast<int>(schedule.threads() * across.width) * static_cast<int>(widest_total),
       .grid = grid_of(nest, schedule.rows, schedule.groups())},
      1);
}

}  // namespace

std::vector<codegen::Implementation> row_implementations(const Nest& nest, const Settings& settings) {
  const std::optional<Rows> rows = as_rows(nest);
  if (!rows) return {};
  std::vector<codegen::Implementation> implementations;
  for (const bool along_sum : {true, false}) {
    const VectorShape vector = widest_vector(nest, along_sum ? rows->row : rows->others);
    if (!vector.axis) continue;
    RowSchedule schedule{.along_sum = along_sum,
                         .vector = vector,
                         .rows = walk_over(rows->others, nest.extents, along_sum ? 1 : vector.width),
                         .row = walk_over(rows->row, nest.extents, along_sum ? vector.width : 1)};
    const std::int64_t largest_group =
        std::min(along_sum ? most_threads : streaming_threads, 2 * size_of(schedule.row) - 1);
    for (; schedule.group_size <= largest_group; schedule.group_size *= 2) {
      // The whole of a thread's share if it fits, and otherwise enough of it to keep memory busy.
      schedule.rounds = divide_up(size_of(schedule.row), schedule.group_size);
      if (!fits(nest, *rows, schedule)) schedule.rounds = std::min<std::int64_t>(schedule.rounds, 4);
      while (schedule.rounds > 1 && !fits(nest, *rows, schedule)) --schedule.rounds;
      if (!fits(nest, *rows, schedule) && schedule.group_size > streaming_threads) continue;
      implementations.push_back({.routines = {emit(nest, *rows, schedule)},
                                 .predicted_seconds = estimate_seconds(nest, *rows, schedule, settings.target)});
    }
  }
  return implementations;
}

}  // namespace ricci::cuda
