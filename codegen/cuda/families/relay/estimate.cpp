#include "codegen/cuda/families/relay/estimate.hpp"

#include <algorithm>

#include "codegen/cuda/families/relay/constants.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::relay {
namespace {

/// What one tile of rows asks of its multiprocessor.
struct Demand {
  double instructions = 0;
  double access_cycles = 0;
  double sector_bytes = 0;
};

/// Of a tile's steps, on average.
struct Shares {
  double live = 1;
  double full = 1;
};

/// Counts on a sample of the tiles of rows. A mask that is data is taken to leave every step.
Shares shares_of(const Relay& relay, const Schedule& schedule, const Tiling& tiling) {
  constexpr std::int64_t most_rows = 8;
  constexpr std::int64_t most_steps = 256;
  if (relay.masks.empty()) return {};
  const ir::TileTests tests = step_tests(relay, schedule);
  const std::int64_t rows = std::min(tiling.down, most_rows);
  const std::int64_t steps = std::min(tiling.steps, most_steps);
  Shares shares = {0, 0};
  PerAxis point(relay.nest.extents.size());
  for (std::int64_t sample = 0; sample < rows * steps; ++sample) {
    point[relay.m.front()] = (2 * (sample / steps) + 1) * tiling.down / (2 * rows) * schedule.tile_m();
    point[relay.swept.front()] = sample % steps * tiling.steps / steps * schedule.step_size;
    shares.live += outcome_of(tests.any, point, true) ? 1 : 0;
    shares.full += outcome_of(tests.all, point, true) ? 1 : 0;
  }
  return {std::max(shares.live / real(rows * steps), 1 / real(tiling.steps)), shares.full / real(rows * steps)};
}

class Estimator {
 public:
  Estimator(const Relay& relay, const Schedule& schedule, const Target& target)
      : relay_(relay),
        nest_(relay.nest),
        schedule_(schedule),
        target_(target),
        tiling_(relay, schedule),
        shares_(shares_of(relay, schedule, tiling_)),
        steps_(real(divide_up(tiling_.steps, schedule.splits)) * shares_.live),
        sweeps_(real(std::ssize(relay.sweeps))) {
    const double rows = real(2 * schedule.row_tiles * schedule.warps);
    const double turns = rows * steps_ * real(schedule.step_size / turn_length);
    const double full = shares_.full / shares_.live;
    for (const Sweep& sweep : relay.sweeps) {
      for (const auto& [bodies, share] : {std::pair(&sweep.full, full), std::pair(&sweep.masked, 1 - full)}) {
        add_body(bodies->peak, relay.swept, turns * share, schedule.run());
        add_body(bodies->terms, relay.swept, turns * share, schedule.run());
      }
      if (sweep.peak && sweep.multiplies) demand_.instructions += rows * steps_ * real(schedule.tile_n) / 4;
      const auto scaled = sweep.multiplies ? std::ranges::count(relay.weightings, true, &Reduction::is_scaled) : 0;
      demand_.instructions +=
          real(scaled) * rows * steps_ * (real(schedule.step_size) / 2 + fitted.instructions_per_scaled_row);
      reads_memory_ = reads_memory_ || !uncached_inputs(relay, sweep.full.peak).empty() ||
                      !uncached_inputs(relay, sweep.full.terms).empty();
    }
    add_body(relay.epilogue, relay.n, rows * real(schedule.tile_n / turn_length), result_run);
  }

  double seconds() {
    const double tiles = real(tiling_.tiles * schedule_.splits);
    const double lifetime = schedule_.engine == Engine::mma ? mma_lifetime() : wgmma_lifetime();
    const double each = real(tiling_.tiles) / real(tiling_.items);
    Axes places = relay_.n;
    for (const Score& score : relay_.scores) places = joined(places, without(score.k, places));
    const PerAxis tile = covering(tile_of(nest_, relay_.m, schedule_.tile_m(), relay_.swept, schedule_.step_size),
                                  walk_over(places, nest_.extents), volume(places, nest_.extents));
    return overlapped(
        {(schedule_.engine == Engine::mma ? fitted.memory_slowdown : 1) * memory_seconds(nest_, tile, target_),
         tiles * cache_seconds(demand_.sector_bytes, 0, target_), blocks_seconds(tiles, demand_.access_cycles, target_),
         blocks_seconds(tiles, busy_, target_),
         blocks_seconds(tiles / each, each * lifetime, target_, schedule_.resident)});
  }

 private:
  /// For a body on 32 points along `group`, in `turns` times 8 rows.
  void add_body(const Body& body, const Axes& group, double turns, std::int64_t run) {
    constexpr double each = turn_length / 4.0;
    const double accesses = turns * each / real(run);
    demand_.instructions += turns * each * (issue_cycles(body.operations, target_) + real(std::ssize(body.values)));
    for (const std::size_t load : body.inputs) {
      const Operand& input = nest_.loads[load];
      if (among(input.order, group).empty()) continue;
      const auto runs = [&](std::int64_t length) {
        return runs_in(input, tile_of(nest_, relay_.m, 8, group, length), nest_.extents);
      };
      demand_.instructions += turns * fitted.instructions_per_input_run;
      demand_.access_cycles += accesses * runs(4 * run).lines() * common.cycles_per_line;
      if (!among(input.order, relay_.m).empty()) demand_.sector_bytes += turns * runs(turn_length).sector_bytes();
    }
    for (const DirectLoad& direct : body.direct) {
      demand_.access_cycles += turns * each * direct.times * fitted.cycles_per_direct_load;
    }
  }

  double times_loaded(const SharedTile& tile) const {
    return tile.lines == relay_.m ? 1 : steps_ * (tile.is_scored ? sweeps_ : 1);
  }

  void add_copies(const SharedTile& tile) {
    const Operand& operand = tile.factor.operand.value();
    const Runs runs =
        runs_in(operand, tile_of(nest_, tile.lines, tile.line_count, tile.places, tile.length), nest_.extents);
    const std::int64_t elements = tile.line_count * tile.length;
    const double accesses =
        real(elements) / real(warp_size * access_width(operand, nest_.extents, tile.places.front(), 8));
    const double times = times_loaded(tile);
    demand_.instructions += times * fitted.instructions_per_copy * accesses;
    demand_.access_cycles +=
        times * (std::max(runs.lines(), accesses) * common.cycles_per_line + real(elements + 8 * tile.line_count) / 64);
    demand_.sector_bytes += times * runs.sector_bytes();
  }

  double scored_depth() const {
    double depth = 0;
    for (const SharedTile& tile : tiling_.held) depth += sweeps_ * real(tile.length);
    return depth;
  }

  double weighted_width() const { return real(std::ssize(relay_.weightings) * schedule_.tile_n); }

  /// In each turn, a warp waits for what its bodies read.
  double reading_cycles(std::int64_t turns_in_step) const {
    const double turns = reads_memory_ ? steps_ * real(turns_in_step) : 0;
    return fitted.latencies_per_reading_turn * turns * common.memory_latency_cycles;
  }

  double mma_lifetime() {
    for (const SharedTile& tile : tiling_.held) add_copies(tile);
    for (const SharedTile& tile : tiling_.streamed) add_copies(tile);

    // Each ldmatrix reads 512 bytes, which feed two products for each tile of rows.
    const std::int64_t turns = schedule_.step_size / turn_length;
    const double reads = real(schedule_.warps * turns) * steps_ * (scored_depth() + weighted_width()) / 8;
    const double products = reads * real(2 * schedule_.row_tiles);
    demand_.access_cycles += fitted.cycles_per_ldmatrix * reads;
    const double tensor_cycles =
        products * 2 * 16 * 8 * 8 / (target_.tf32_flops_per_second / target_.multiprocessors / target_.clock_hertz);

    // A warp's bodies wait for its products, so the two overlap only as far as other warps fill in.
    const double issue = (demand_.instructions + reads + products) / common.instructions_per_cycle;
    const double crowding = std::max(1.0, real(schedule_.warps * schedule_.resident) / 4);
    busy_ = std::max(tensor_cycles, issue) + std::min(tensor_cycles, issue) / crowding;
    const double waiting = sweeps_ * steps_ * fitted.latencies_per_step / real(schedule_.stages - 1);
    return std::max(busy_, waiting * common.memory_latency_cycles) + reading_cycles(turns) +
           (sweeps_ + 1) * common.memory_latency_cycles;
  }

  /// For the 64 rows of a consumer, a product takes half a cycle for each column of each 16 terms.
  double wgmma_lifetime() {
    for (const SharedTile& tile : tiling_.streamed) {
      demand_.sector_bytes += fitted.shared_sector_share * times_loaded(tile) * real(2 * tile.line_count * tile.length);
    }
    const double consumers = real(schedule_.consumers());
    const double narrowness = std::max(1.0, fitted.narrow_score_slowdown * 64 / real(schedule_.step_size));
    const double tensor_cycles = fitted.wgmma_slowdown * steps_ * real(schedule_.step_size) * consumers / 2 *
                                 (narrowness * scored_depth() + weighted_width()) / 16;
    const double issue = demand_.instructions / common.instructions_per_cycle;
    const double waits = fitted.cycles_per_turn * sweeps_ * steps_ * (schedule_.overlaps ? 1 : 2);
    const double own = (schedule_.overlaps ? 0 : tensor_cycles / consumers) +
                       fitted.cycles_per_own_instruction * issue / consumers + waits;
    return std::max({tensor_cycles, issue, own}) +
           fitted.unhidden_share * (std::min(tensor_cycles, issue) + 2 * waits) + reading_cycles(1) +
           fitted.cycles_per_tile;
  }

  const Relay& relay_;
  const Nest& nest_;
  const Schedule& schedule_;
  const Target& target_;
  Tiling tiling_;
  Shares shares_;
  double steps_;  ///< That a block takes in a sweep.
  double sweeps_;
  Demand demand_;
  bool reads_memory_ = false;
  double busy_ = 0;  ///< Cycles for which a tile keeps other blocks waiting.
};

}  // namespace

double relay_seconds(const Relay& relay, const Schedule& schedule, const Target& target) {
  return Estimator(relay, schedule, target).seconds();
}

std::vector<std::size_t> uncached_inputs(const Relay& relay, const Body& body) {
  return uncached_inputs(relay.nest, body, joined(joined(relay.batch, relay.m), relay.swept));
}

}  // namespace ricci::cuda::relay
