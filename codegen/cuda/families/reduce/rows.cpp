#include "codegen/cuda/families/reduce/rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/families/reduce/constants.hpp"
#include "codegen/cuda/families/reduce/row_passes.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/model/streaming.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda {
namespace {

constexpr std::int64_t most_threads = 1024;
constexpr std::int64_t most_rounds = 16;

/// What a thread asks for at a time, of a row that is too long to hold.
constexpr std::int64_t streamed_elements = 16;

/// A thread sums its part of a column term by term, so errors grow with the length of that.
constexpr std::int64_t most_column_terms = 256;

struct RowSchedule {
  bool along_sum = true;
  VectorShape vector{};
  Walk rows{};
  Walk row{};
  std::int64_t group_size = 1;
  std::int64_t rounds = 1;
  std::int64_t parts = 0;  ///< Of each column. So many reduction groups take all the rows in turn.

  std::int64_t threads() const { return std::max(group_size, streaming_threads); }
  std::int64_t groups() const { return threads() / group_size; }
  std::int64_t blocks() const { return divide_up(size_of(rows), groups()); }
  std::int64_t turns() const { return divide_up(size_of(row), group_size * rounds); }
};

/// An estimate, for each thread. Beside what it holds, it has a value in the making for each element.
std::int64_t registers_of(const Nest& nest, const Rows& rows, const RowSchedule& schedule) {
  std::int64_t bytes = 4;
  for (const ir::Scalar& term : rows.passes.back().values) {
    bytes = std::max(bytes, static_cast<std::int64_t>(ricci::size_of(term.type)));
  }
  for (const std::size_t load : rows.held) bytes += nest.loads[load].element_bytes();
  for (const Body& term : rows.column_terms) bytes += static_cast<std::int64_t>(ricci::size_of(term.values[0].type));
  return 24 + divide_up(schedule.rounds * schedule.vector.width * bytes, 4);
}

bool fits(const Nest& nest, const Rows& rows, const RowSchedule& schedule) {
  constexpr std::int64_t most_registers = 128;
  const auto is_small = [&](const Body& body) { return schedule.rounds * schedule.vector.width <= most_copies(body); };
  return schedule.rounds <= most_rounds && is_small(rows.epilogue.body) && std::ranges::all_of(rows.passes, is_small) &&
         std::ranges::all_of(rows.column_terms, is_small) &&
         std::ranges::all_of(rows.followers, is_small, &Following::terms) &&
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
  for (const Following& each : rows.followers) {
    demand.add(demand_of(nest, each.terms, work, target, rows.held));
    demand.instructions += row_costs.instructions_per_repair * real(schedule.along_sum ? 1 : schedule.vector.width) /
                           real(schedule.rounds);
  }
  demand.instructions += row_costs.instructions_per_deviation * real(std::ssize(rows.spreads) * schedule.vector.width);
  for (const Body& term : rows.column_terms) demand.add(demand_of(nest, term, work, target, rows.held));
  for (const Operand& output : rows.epilogue.outputs) demand.add(demand_of(nest, output, work));
  double held_bytes = 0;
  double sector_bytes = 0;
  for (const std::size_t load : rows.held) {
    demand.add(demand_of(nest, nest.loads[load], work), readings);
    held_bytes += nest.loads[load].bytes;
    sector_bytes += readings * runs_in(nest.loads[load], work.block_tile, nest.extents).sector_bytes();
  }

  // Rows are read again from the L2 cache, as far as those under way together fit. Each pass starts where the last
  // ended.
  const auto blocks = static_cast<double>(schedule.blocks());
  const std::int64_t resident = resident_blocks(nest, rows, schedule, target);
  const double under_way = std::min(1.0, static_cast<double>(resident * target.multiprocessors) / blocks);
  const double again = (readings - 1) * std::max(held_bytes - target.cache_bytes / 2 / under_way, 0.0);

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

/// Each column is stored as it is, by a store of its own.
void describe_columns(Source& source, const Nest& nest, const Rows& rows, const RowSchedule& schedule) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < rows.column_terms.size(); ++i) {
    const Operand& output = nest.outputs[rows.columns.stores[i]];
    names.push_back(fmt::format("Column{}", i));
    source.operand(names.back() + "Parts", output, access_of(output, nest.extents, schedule.vector));
    source.steps(names.back(), rows.column_terms[i], {rows.columns.reductions[i]}, schedule.vector, rows.held)
        .list("Outputs", {names.back() + "Parts"});
  }
  source.problem().list("Columns", names).number("parts", schedule.parts);
}

std::string describe_pass(Source& source, const Nest& nest, const Rows& rows, std::size_t number, VectorShape vector) {
  const auto add_field = [&](Description& description, std::string_view name, std::size_t reduction) -> Description& {
    return description.function(fmt::format("Value& {}({}& sums)", name, source.totals(rows.reductions)),
                                rows.reductions.size() == 1 ? "sums" : fmt::format("sums.sum{}", reduction));
  };
  const std::size_t reduction = rows.reductions[number];
  std::string name = fmt::format("Pass{}", number);
  for (const auto& [squares, spread] : rows.spreads) {
    if (spread.sum != reduction) continue;
    source.include("spread.cuh");
    const Description& centre =
        source.values(name + "Centre", make_body(nest.kernel(), {spread.centre}, rows.reductions));
    Description& spreading = source.reducer(name + "Squares", squares)
                                 .type("Centre", centre.name())
                                 .type("Part", "Spread<Value>")
                                 .walk("Items", items_of(vector));
    add_field(spreading, "total", squares);
    add_field(source.terms(name, rows.passes[number], {reduction}, vector, rows.held), "total", reduction)
        .type("Squares", spreading.name());
    return name;
  }
  if (rows.followers.empty() || rows.followers.front().follower.peak != reduction) {
    add_field(source.steps(name, rows.passes[number], {reduction}, vector, rows.held), "total", reduction);
    return name;
  }
  std::vector<std::string> followers;
  for (const Following& each : rows.followers) {
    followers.push_back(fmt::format("Follower{}", followers.size()));
    Description& sum = source.terms(followers.back(), each.terms, {each.reduction}, vector, rows.held);
    source.repair(add_field(sum, "total", each.reduction), each.follower, rows.reductions.back(), Accuracy::full);
  }
  Description& peak = source.terms(name, rows.passes[number], {reduction}, vector, rows.held);
  add_field(add_field(peak, "total", reduction), "compared", rows.reductions.back()).list("Followers", followers);
  return name;
}

codegen::Routine emit(const Nest& nest, const Rows& rows, const RowSchedule& schedule, const Target& target) {
  Source source(nest, "rows");
  std::vector<std::string> held;
  for (const std::size_t load : rows.held) {
    const Operand& operand = nest.loads[load];
    held.push_back(source.operand(input_name(load), operand, access_of(operand, nest.extents, schedule.vector)).name());
  }
  std::vector<std::string> passes;
  std::size_t widest_total = 0;
  for (std::size_t i = 0; i < rows.passes.size(); ++i) {
    passes.push_back(describe_pass(source, nest, rows, i, schedule.vector));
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
  const bool has_columns = schedule.parts > 0;
  if (has_columns) describe_columns(source, nest, rows, schedule);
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
      fmt::format("{}{} over rows that are {}, vectors of {} {} them, reduction groups of {}{}",
                  counted(rows.passes.size() + rows.followers.size() + rows.spreads.size(), "sum"),
                  !rows.followers.empty() ? " with a running peak"
                  : !rows.spreads.empty() ? " with a running mean"
                                          : "",
                  schedule.turns() == 1 ? "held in registers" : "read again", schedule.vector.width,
                  schedule.along_sum ? "along" : "across", schedule.group_size,
                  has_columns ? fmt::format(", columns in {}", counted(schedule.parts, "part")) : ""),
      {.blocks = has_columns ? schedule.parts / schedule.groups() : schedule.blocks(),
       .threads = static_cast<int>(schedule.threads()),
       .shared_bytes = static_cast<int>(schedule.threads() * across.width) * static_cast<int>(widest_total),
       .grid = grid_of(nest, schedule.rows, schedule.groups())},
      has_columns ? resident_blocks(nest, rows, schedule, target) : 1);
}

std::vector<RowSchedule> schedules_for(const Nest& nest, const Rows& rows) {
  const std::int64_t widest = std::max(widest_vector(nest, rows.row).width, widest_vector(nest, rows.others).width);
  std::vector<RowSchedule> schedules;
  for (const bool along_sum : {true, false}) {
    const VectorShape vector = widest_vector(nest, along_sum ? rows.row : rows.others);
    if (!vector.axis) continue;
    RowSchedule schedule{.along_sum = along_sum,
                         .vector = vector,
                         .rows = walk_over(rows.others, nest.extents, along_sum ? 1 : vector.width),
                         .row = walk_over(rows.row, nest.extents, along_sum ? vector.width : 1)};
    const std::int64_t largest_group =
        std::min(along_sum ? most_threads : streaming_threads, 2 * size_of(schedule.row) - 1);
    for (; schedule.group_size <= largest_group; schedule.group_size *= 2) {
      // The whole of a thread's share if it fits, and otherwise enough of it to keep memory busy.
      schedule.rounds = divide_up(size_of(schedule.row), schedule.group_size);
      if (!fits(nest, rows, schedule)) {
        schedule.rounds =
            std::min(schedule.rounds, std::clamp<std::int64_t>(streamed_elements / widest, 4, most_rounds));
      }
      while (schedule.rounds > 1 && !fits(nest, rows, schedule)) --schedule.rounds;
      if (fits(nest, rows, schedule) || schedule.group_size <= streaming_threads) schedules.push_back(schedule);
    }
  }
  return schedules;
}

/// The kernel with only the stores that read the columns, or only the others.
BoundKernel half_of(const Nest& nest, const Columns& columns, bool is_of_columns) {
  BoundKernel half = nest.bound;
  half.kernel.stores.clear();
  for (std::size_t store = 0; store < nest.outputs.size(); ++store) {
    if (contains(columns.stores, store) == is_of_columns) half.kernel.stores.push_back(nest.kernel().stores[store]);
  }
  return half;
}

/// One routine goes over the rows and leaves parts of each column, and another sums those.
std::optional<codegen::Implementation> with_columns(const Nest& nest, const Rows& rows, RowSchedule schedule,
                                                    const Settings& settings) {
  const Target& target = settings.target;
  if (!schedule.along_sum || schedule.turns() > 1 || !fits(nest, rows, schedule)) return {};
  const std::int64_t blocks = std::max(resident_blocks(nest, rows, schedule, target) * target.multiprocessors,
                                       divide_up(schedule.blocks(), most_column_terms));
  schedule.parts = std::min(blocks, schedule.blocks()) * schedule.groups();

  Assembly assembly(settings);
  BoundKernel first = half_of(nest, rows.columns, false);
  BoundKernel second = half_of(nest, rows.columns, true);
  const Axes order = joined(rows.row, {add_axis(second.kernel, schedule.parts)});
  std::int64_t bytes = 0;
  for (const std::size_t column : rows.columns.reductions) {
    const ir::Scalar sum = result_of(first.kernel, column);
    const ir::Size size = exact_volume(order, second.kernel) * static_cast<std::int64_t>(ricci::size_of(sum.type));
    const std::int64_t offset = assembly.allocate(size);
    bytes += size.value;
    first.kernel.stores.push_back({add_scratch(first, sum.type, rows.row, offset), sum});
    second.kernel.reductions[column].axes = {order.back()};
    second.kernel.reductions[column].body = add_load(second.kernel, add_scratch(second, sum.type, order, offset));
  }
  if (assembly.scratch_left() < 0) return {};

  const Nest part = make_nest(std::move(first));
  const Rows of_part = as_rows(part, find_columns(part, rows.row)).value();
  assembly.add(emit(part, of_part, schedule, target),
               estimate_seconds(nest, rows, schedule, target) + real(bytes) / target.memory_bytes_per_second);
  assembly.add_helper(second);
  return assembly.take();
}

}  // namespace

std::vector<codegen::Implementation> row_implementations(const Nest& nest, const Settings& settings) {
  const std::optional<Rows> rows = as_rows(nest);
  if (!rows) return {};
  std::vector<codegen::Implementation> implementations;
  const auto add = [&](const Nest& own, const Rows& passes) {
    for (const RowSchedule& schedule : schedules_for(own, passes)) {
      if (passes.is_online() && schedule.turns() == 1) continue;
      implementations.push_back({.routines = {emit(own, passes, schedule, settings.target)},
                                 .predicted_seconds = estimate_seconds(own, passes, schedule, settings.target)});
    }
  };
  add(nest, *rows);
  // A dynamic row is summed in blocks, which a running peak would have to repair too.
  if (Nest rewritten = nest; !nest.is_dynamic(rows->row)) {
    if (const std::optional<Rows> online = as_online_rows(rewritten)) add(rewritten, *online);
  }
  return implementations;
}

std::vector<codegen::Implementation> column_implementations(const Nest& nest, const Settings& settings) {
  std::vector<codegen::Implementation> implementations;
  std::set<Axes> tried;
  for (const Operand& output : nest.outputs) {
    const bool is_a_row = !output.order.empty() && output.order.size() < nest.parallel.size();
    if (!nest.parameters.empty() || !is_a_row || !tried.insert(output.order).second) continue;
    const Columns columns = find_columns(nest, output.order);
    const std::optional<Rows> rows = columns.stores.empty() ? std::nullopt : as_rows(nest, columns);
    if (!rows) continue;
    for (const RowSchedule& schedule : schedules_for(nest, *rows)) {
      if (auto made = with_columns(nest, *rows, schedule, settings)) implementations.push_back(std::move(*made));
    }
    // The layouts or the limit on scratch memory may have changed since fusion asked.
    Assembly apart(settings);
    for (const bool is_of_columns : {false, true}) apart.add_helper(half_of(nest, columns, is_of_columns));
    implementations.push_back(apart.take());
  }
  return implementations;
}

}  // namespace ricci::cuda
