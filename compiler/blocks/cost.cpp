#include "compiler/blocks/cost.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "compiler/ir/function.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::blocks {
namespace {

// For an H100: what a block of threads waits for its first loads, and the least that a step of its sum takes.
constexpr double start_seconds = 3e-6;
constexpr double tile_step_seconds = 3e-7;
constexpr double streaming_step_seconds = 7e-7;
constexpr double cache_speedup = 1.5;
constexpr double tensor_share = 0.8;
constexpr double plain_share = 0.25;
constexpr double sector_bytes = 32;  // Each run that is read wastes about one.

/// Longer sums are cut into parts if there are few.
constexpr double longest_steps = 64;

// For a CPU: the cache tile and the register tile of a typical product, and the start of a dense einsum.
constexpr Tiling host_tiling{{192, 4}, {192, 8}, 1, {256, 1}};
constexpr double host_task_seconds = 1e-7;
constexpr double host_cache_speedup = 3;

/// How tiles cover some stretches of an axis.
struct Cover {
  double stretches = 0;
  double size = 0;
  double padded = 0;
  double tiles = 0;
  double widest = 0;  ///< Of one tile, with padding.

  Cover(std::span<const std::int64_t> lengths, Span span, bool is_merged) {
    const std::int64_t whole = std::reduce(lengths.begin(), lengths.end());
    for (const std::int64_t length : is_merged ? std::span(&whole, 1) : lengths) {
      ++stretches;
      size += static_cast<double>(length);
      padded += static_cast<double>(round_up(length, span.granule));
      tiles += static_cast<double>(divide_up(length, span.tile));
      widest = std::max(widest, static_cast<double>(std::min(round_up(length, span.granule), span.tile)));
    }
  }
};

/// What all the sectors take, with one tiling.
struct Load {
  double terms = 0;          ///< With padding.
  PerFactor<double> read{};  ///< The elements that tiles load.
  double products = 0;       ///< Of one view by another.
  double partials = 0;       ///< The elements of those that must then be added to others.
  double tiles = 0;
  double steps = 0;     ///< Of all the tiles.
  double longest = 0;   ///< The steps of one.
  double heaviest = 0;  ///< The terms of one.
};

Load load_of(const Join& join, const Way& way, const Tiling& tiling) {
  const auto covers_of = [&](std::size_t factor, Span span) {
    std::vector<Cover> covers;
    for (const Band& band : join.bands[factor]) covers.emplace_back(band.pieces, span, way.merges[factor]);
    return covers;
  };
  const std::vector<Cover> all_rows = covers_of(way.left, tiling.rows);
  const std::vector<Cover> all_columns = covers_of(1 - way.left, tiling.columns);

  Load load;
  std::vector<std::int64_t> depths;
  for (const Sector& sector : join.sectors) {
    depths.clear();
    for (std::size_t index = 0; index < sector.depths.size(); ++index) depths.push_back(join.depth(sector, index));
    const Cover& rows = all_rows[sector.bands[way.left]];
    const Cover& columns = all_columns[sector.bands[1 - way.left]];
    const Cover depth(depths, tiling.depth, way.merges[0] && way.merges[1]);
    const auto batch = static_cast<double>(join.band(sector, 0).batch);
    const double tasks = rows.stretches * columns.stretches;
    const double tiles = std::max(tasks, batch * rows.tiles * columns.tiles / static_cast<double>(tiling.batch));
    const double rounds =
        is_thin(way.kernel) ? columns.padded / static_cast<double>(tiling.columns.granule) : columns.tiles;
    const double steps = depth.tiles * rounds / std::max(columns.tiles, 1.0);

    load.terms += batch * rows.padded * columns.padded * depth.padded;
    load.read[way.left] += batch * rows.size * columns.tiles * depth.size;
    load.read[1 - way.left] += batch * columns.size * rows.tiles * depth.size;
    load.products += tasks * depth.stretches;
    load.partials += depth.stretches > 1 ? batch * rows.size * columns.size * depth.stretches : 0;
    load.tiles += tiles;
    load.steps += tiles * steps;
    load.longest = std::max(load.longest, std::min(steps, longest_steps));
    load.heaviest =
        std::max(load.heaviest, rows.widest * columns.widest * std::min(depth.padded, longest_steps * depth.widest));
  }
  return load;
}

double product_seconds(const Join& join, const Way& way, PerFactor<double> runs, const Machine& machine) {
  const Tiling tiling = machine.is_grouped() ? tiling_of(way.kernel, machine.type) : host_tiling;
  const Load load = load_of(join, way, tiling);
  const double flops = ir::flops(ir::Function::multiply, machine.type) + ir::flops(ir::Function::add, machine.type);
  const double memory =
      machine.seconds_to_move(join.factor_elements[0] + join.factor_elements[1] + join.result_elements);
  if (!machine.is_grouped()) {
    return load.terms * flops / machine.rates.flops_per_second + load.products * host_task_seconds + memory +
           machine.seconds_to_move((load.read[0] + load.read[1]) / host_cache_speedup + 2 * load.partials);
  }

  const bool is_tiled = has_tensor_cores(way.kernel);
  const double term_seconds = flops / machine.rates.flops_per_second / (is_tiled ? tensor_share : plain_share);
  const double step_seconds = is_tiled ? tile_step_seconds : streaming_step_seconds;
  const auto read = [&](std::size_t factor) {
    const double run_bytes = runs[factor] * static_cast<double>(size_of(machine.type));
    return load.read[factor] * (is_tiled && !way.merges[factor] ? 1 + sector_bytes / run_bytes : 1);
  };
  const double busy = std::max(load.terms * term_seconds, machine.seconds_to_move(read(0) + read(1)) / cache_speedup);
  const auto places = static_cast<double>(machine.multiprocessors * tiling.resident);
  const double waits = (load.tiles * start_seconds + load.steps * step_seconds) / places;
  const double slowest_tile =
      load.longest * step_seconds + load.heaviest * term_seconds * static_cast<double>(machine.multiprocessors);
  return std::max({memory, busy + waits, slowest_tile / 2}) + slowest_tile / 2;
}

double copying_seconds(const Join& join, PerFactor<bool> merges, const Copies& copies, const Machine& machine) {
  const auto seconds = [&](bool is_needed, double elements) {
    constexpr double slowdown = 1.3;
    return is_needed ? slowdown * machine.seconds_to_move(2 * elements) + 2 * machine.rates.launch_seconds : 0;
  };
  return seconds(merges[0] && copies.factors[0], join.factor_elements[0]) +
         seconds(merges[1] && copies.factors[1], join.factor_elements[1]) +
         seconds((merges[0] || merges[1]) && copies.result, join.result_elements);
}

/// Those that merge nothing come first.
std::vector<Way> ways_on(const Machine& machine) {
  std::vector<Way> ways;
  for (const PerFactor<bool> merges : {PerFactor<bool>{false, false}, {true, false}, {false, true}, {true, true}}) {
    for (const Kernel kernel : std::span(kernels).first(machine.is_grouped() ? kernels.size() : 1)) {
      ways.push_back({merges, kernel, 0});
      if (is_thin(kernel)) ways.push_back({merges, kernel, 1});
    }
  }
  return ways;
}

}  // namespace

Way choose_way(const Join& join, const std::optional<Copies>& copies, const Machine& machine) {
  constexpr double least_merging_gain = 1.05;  // The model knows nothing of layouts, which merging may spoil.
  Way best;
  for (Way way : ways_on(machine)) {
    const bool merges = way.merges[0] || way.merges[1];
    if (merges && !copies) break;
    way.seconds = machine.rates.launch_seconds + (copies ? copying_seconds(join, way.merges, *copies, machine) : 0);
    if (way.seconds >= best.seconds) continue;
    way.seconds += product_seconds(join, way, copies.value_or(Copies{}).runs, machine);
    if (machine.bias) way.seconds *= machine.bias(way);
    if (way.seconds * (merges ? least_merging_gain : 1) < best.seconds) best = way;
  }
  return best;
}

}  // namespace ricci::blocks
