#include "codegen/cuda/families/chain/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/cuda/families/chain/accesses.hpp"
#include "codegen/cuda/families/chain/constants.hpp"
#include "codegen/cuda/model/banks.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::chain {
namespace {

constexpr double schedulers = 4;

/// A turn of a link's loop is unrolled whole.
constexpr double most_turn_instructions = 320;

/// What some work asks of a multiprocessor.
struct Demand {
  double instructions = 0;
  double shared_cycles = 0;
  double duration = 0;  ///< In cycles, for a block that is alone.

  void add(const Demand& more, double times) {
    instructions += times * more.instructions;
    shared_cycles += times * more.shared_cycles;
    duration += times * more.duration;
  }
};

/// The demand of a block that deals out `items`, given that of a warp with one for each lane.
Demand dealt(const Demand& warp, std::int64_t items, std::int64_t threads) {
  const double warps = real(divide_up(items, warp_size));
  return {warps * warp.instructions, warps * warp.shared_cycles,
          std::max({real(divide_up(items, threads)) * (warp.instructions / fitted.warp_rate + warp.duration),
                    std::ceil(warps / schedulers) * warp.instructions / fitted.scheduler_rate,
                    warps * warp.shared_cycles})};
}

/// For a link whose warps spend `factors` on each point of the sum, and `results` on each pass over their results.
Demand link_demand(const Chain& chain, const Link& link, const PerAxis& block_tile, const PerAxis& tile,
                   std::int64_t threads, const Target& target, const Demand& factors, const Demand& results) {
  std::int64_t tiles = 1;
  Demand warp{.instructions = fitted.link_instructions};
  const Axes& axes = chain.shared_tiles[link.result].axes;
  for (const ir::AxisId axis : axes) {
    if (block_tile[axis] <= tile[axis]) continue;
    tiles *= divide_up(block_tile[axis], tile[axis]);
    warp.instructions += fitted.digit_instructions + real(std::ssize(link.factors));
  }
  const double depth = real(volume(link.summed, block_tile));
  const bool resumes = volume(link.summed, block_tile) < volume(link.summed, chain.nest->extents);
  warp.instructions += depth * real(volume(axes, tile)) * issue_cycles(link.operations, target);
  warp.add(factors, depth);
  warp.add(results, resumes ? 2 : 1);
  Demand demand = dealt(warp, tiles, threads);
  demand.duration += fitted.barrier_cycles;
  return demand;
}

Demand typical_link(const Chain& chain, const Link& link, const PerAxis& block_tile, const PerAxis& tile,
                    std::int64_t threads, const Target& target) {
  const SharedTile& result = chain.shared_tiles[link.result];
  Demand factors;
  for (const std::size_t factor : link.factors) {
    const SharedTile& shared_tile = chain.shared_tiles[factor];
    const auto is_broadcast = [&](ir::AxisId axis) {
      return block_tile[axis] > tile[axis] && !contains(shared_tile.axes, axis);
    };
    factors.add(
        {fitted.instructions_per_read_word,
         std::ranges::any_of(result.axes, is_broadcast) ? fitted.cycles_per_shared_word : fitted.cycles_per_read_word},
        real(registers_of(shared_tile, tile)));
  }
  const double words = real(registers_of(result, tile));
  return link_demand(chain, link, block_tile, tile, threads, target, factors,
                     {fitted.instructions_per_written_word * words, fitted.cycles_per_written_word * words});
}

/// Adds up the demands of one schedule.
class Estimator {
 public:
  Estimator(const Chain& chain, const Schedule& schedule, const Target& target, Banks banks)
      : chain_(chain),
        nest_(*chain.nest),
        schedule_(schedule),
        target_(target),
        banks_(banks),
        placement_(place_shared_tiles(chain, schedule)),
        tiles_(real(size_of(tiles_of(chain, schedule.block_tile)))),
        steps_(real(size_of(steps_of(chain, schedule.block_tile)))) {}

  double seconds() && {
    const std::int64_t resident = resident_blocks(schedule_, placement_, target_);
    if (resident == 0) return INFINITY;
    tiles_each_ = std::ceil(tiles_ / real(resident * target_.multiprocessors));
    for (std::size_t link = 0; link < chain_.links.size(); ++link) add_link(link);
    tile_.add({fitted.step_instructions * real(schedule_.threads / warp_size), 0, fitted.barrier_cycles}, steps_);
    tile_.add(store_demand(), 1);

    const Runs stored = runs_in(nest_.output(), schedule_.block_tile, nest_.extents);
    const double lifetime = std::max(tile_.duration, longest_wait_) + common.memory_latency_cycles / tiles_each_;
    return fitted.caution *
           overlapped(
               {memory_seconds(nest_, schedule_.block_tile, target_) + reread_bytes_ / target_.memory_bytes_per_second,
                tiles_ * cache_seconds(loaded_bytes_ + stored.sector_bytes(), stored.ragged(), target_),
                blocks_seconds(tiles_, tile_.instructions / (schedulers * fitted.scheduler_rate), target_),
                blocks_seconds(tiles_, tile_.shared_cycles, target_),
                blocks_seconds(tiles_, lifetime, target_, resident)});
  }

 private:
  double cycles_of(const Walk& lanes, std::size_t shared_tile, std::int64_t width, bool is_load) const {
    const std::int64_t bytes = chain_.shared_tiles[shared_tile].element_bytes();
    return bank_cycles(lanes, placement_.strides[shared_tile], bytes, width * bytes, is_load);
  }

  Demand simulated_link(std::size_t link) const {
    const LinkAccesses accesses = link_accesses(chain_, schedule_, placement_, link);
    const double depth = real(volume(chain_.links[link].summed, schedule_.block_tile));
    Demand factors;
    for (const View& view : accesses.factors) {
      factors.add({1, cycles_of(accesses.corners, view.shared_tile, view.width, true)},
                  real(size_of(view.accesses) * size_of(accesses.depth)) / depth);
    }
    Demand results;
    results.add({1, cycles_of(accesses.corners, accesses.result.shared_tile, accesses.result.width, false)},
                real(size_of(accesses.result.accesses)));
    return link_demand(chain_, chain_.links[link], schedule_.block_tile, schedule_.tilings[link].tile,
                       schedule_.threads, target_, factors, results);
  }

  /// `each` is what a warp spends on a vector, beside finding it and its accesses to shared memory. The unit that
  /// serves those also spends `line_cycles` on the tensor's side of the copy.
  Demand copy_demand(const Copy& copy, std::size_t shared_tile, double line_cycles, Demand each) const {
    const std::int64_t bytes = copy.shared.width * chain_.shared_tiles[shared_tile].element_bytes();
    const double cycles = banks_ == Banks::simulated ? cycles_of(copy.accesses, shared_tile, copy.shared.width, false)
                                                     : fitted.cycles_per_written_word * real(divide_up(bytes, 4));
    each.instructions += fitted.copy_instructions + fitted.digit_instructions * real(std::ssize(copy.accesses));
    each.add({1, cycles}, real(copy.vector.width / copy.shared.width));
    Demand demand = dealt(each, size_of(copy.accesses), schedule_.threads);
    demand.shared_cycles += line_cycles;
    return demand;
  }

  void add_link(std::size_t number) {
    const Link& link = chain_.links[number];
    const Demand own = banks_ == Banks::simulated
                           ? simulated_link(number)
                           : typical_link(chain_, link, schedule_.block_tile, schedule_.tilings[number].tile,
                                          schedule_.threads, target_);
    tile_.add(own, steps_);
    for (const std::size_t shared_tile : link.factors) {
      if (chain_.shared_tiles[shared_tile].input != nullptr) add_input(shared_tile, own.duration);
    }
  }

  void add_input(std::size_t shared_tile, double link_cycles) {
    const Operand& input = *chain_.shared_tiles[shared_tile].input;
    const Pace pace = pace_of(chain_, schedule_.block_tile, chain_.shared_tiles[shared_tile]);
    const double times = pace == Pace::step ? steps_ : pace == Pace::tile ? 1 : 1 / tiles_each_;
    const Copy copy = input_copy(chain_, schedule_, placement_, shared_tile);
    const Runs runs = runs_in(input, schedule_.block_tile, nest_.extents);
    // What TMA cannot take goes through registers, and the warp waits for every few vectors.
    const std::int64_t bytes = copy.vector.width * input.element_bytes();
    const bool waits = bytes < 4 || bytes > input.alignment;
    const double line_cycles = runs.lines() * common.cycles_per_line *
                               (bytes == 16 ? fitted.wide_copy_line_share : fitted.narrow_copy_line_share);
    tile_.add(copy_demand(copy, shared_tile, line_cycles,
                          {.duration = waits ? common.memory_latency_cycles * fitted.latencies_per_waiting_copy : 0}),
              times);

    loaded_bytes_ += times * runs.sector_bytes();
    if (input.bytes > target_.cache_bytes / 2 && input.bytes < largest_input(nest_).bytes) {
      reread_bytes_ += std::max(tiles_ * times * runs.count * real(runs.bytes) - input.bytes, 0.0);
    }
    // An input cannot be on its way while its link runs.
    const double round_trip =
        link_cycles + common.memory_latency_cycles + runs.sector_bytes() / common.load_bytes_per_cycle;
    longest_wait_ = std::max(longest_wait_, times * round_trip);
  }

  Demand store_demand() const {
    const Copy copy = output_copy(chain_, schedule_, placement_);
    const Body& epilogue = nest_.epilogue;
    const double loads = real(std::ssize(epilogue.inputs) + std::ssize(epilogue.direct));
    const Demand each{.instructions = fitted.store_instructions + fitted.instructions_per_input * loads +
                                      real(copy.vector.width) * issue_cycles(epilogue.operations, target_),
                      .duration = loads > 0 ? common.memory_latency_cycles * fitted.latencies_per_waiting_copy : 0};
    return copy_demand(copy, chain_.links.back().result,
                       runs_in(nest_.output(), schedule_.block_tile, nest_.extents).lines(), each);
  }

  const Chain& chain_;
  const Nest& nest_;
  const Schedule& schedule_;
  const Target& target_;
  Banks banks_;
  Placement placement_;
  double tiles_;
  double steps_;
  double tiles_each_ = 1;  ///< For the busiest block.

  // For one tile.
  Demand tile_;
  double loaded_bytes_ = 0;
  double longest_wait_ = 0;

  double reread_bytes_ = 0;  ///< Of inputs that are too large to stay in the L2 cache.
};

}  // namespace

double tile_cost(const Chain& chain, const Link& link, const PerAxis& block_tile, const PerAxis& tile,
                 std::int64_t threads, const Target& target) {
  const SharedTile& result = chain.shared_tiles[link.result];
  std::int64_t registers = registers_of(result, tile);
  for (const std::size_t factor : link.factors) registers += registers_of(chain.shared_tiles[factor], tile);
  const double instructions = real(volume(result.axes, tile)) * (link.operations.plain + link.operations.f64);
  const bool is_single = volume(result.axes, tile) == 1;
  if (!is_single && (registers > most_tile_registers || instructions > most_turn_instructions)) return INFINITY;
  const Demand demand = typical_link(chain, link, block_tile, tile, threads, target);
  return demand.duration + demand.instructions / schedulers + demand.shared_cycles;
}

double estimate_seconds(const Chain& chain, const Schedule& schedule, const Target& target, Banks banks) {
  return Estimator(chain, schedule, target, banks).seconds();
}

}  // namespace ricci::cuda::chain
