#include "codegen/cuda/families/chain/search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <utility>

#include "codegen/cuda/families/chain/estimate.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::chain {
namespace {

constexpr std::int64_t longest_block_side = 2048;
constexpr std::int64_t longest_tile_side = 16;
constexpr int changes_for_each_link = 400;

/// The sizes that may be taken along an axis, rising from 1.
struct Ladder {
  ir::AxisId axis = 0;
  std::vector<std::int64_t> sizes{};

  /// The size that comes nearest to twice, or half, the given one without being the same, if there is any.
  std::int64_t above(std::int64_t size) const {
    const auto next = std::ranges::upper_bound(sizes, size);
    return next == sizes.end() ? size : std::max(*next, *(std::ranges::upper_bound(sizes, 2 * size) - 1));
  }
  std::int64_t below(std::int64_t size) const {
    const auto own = std::ranges::lower_bound(sizes, size);
    return own == sizes.begin() ? size : std::min(*(own - 1), *std::ranges::lower_bound(sizes, size / 2));
  }
};

/// Looks for the sizes, one from each ladder, that cost least.
class Climber {
 public:
  using Cost = std::function<double(const PerAxis&)>;

  Climber(const std::vector<Ladder>& ladders, PerAxis start, Cost cost)
      : ladders_(ladders), cost_(std::move(cost)), best_(std::move(start)), least_(cost_(best_)) {}

  const PerAxis& best() const { return best_; }
  bool has_found_any() const { return std::isfinite(least_); }

  /// Doubles whichever size costs least until none can grow. It goes on through worse sizes, since what is wasted on
  /// partly filled warps and waves comes and goes.
  Climber& grow() {
    for (PerAxis sizes = best_; has_found_any();) {
      double least = INFINITY;
      std::pair<ir::AxisId, std::int64_t> chosen;
      for (const Ladder& ladder : ladders_) {
        const std::int64_t old = sizes[ladder.axis];
        sizes[ladder.axis] = ladder.above(old);
        const double cost = sizes[ladder.axis] == old ? INFINITY : consider(sizes);
        if (cost < least) std::tie(least, chosen) = std::pair(cost, std::pair(ladder.axis, sizes[ladder.axis]));
        sizes[ladder.axis] = old;
      }
      if (std::isinf(least)) break;
      sizes[chosen.first] = chosen.second;
    }
    return *this;
  }

  /// Changes one size a little, or trades one against another, for as long as that helps.
  Climber& polish() {
    for (double before = INFINITY; least_ < before;) {
      before = least_;
      for (const Ladder& ladder : ladders_) {
        vary(ladder);
        for (const Ladder& other : ladders_) {
          if (&other != &ladder && std::max(ladder.sizes.size(), other.sizes.size()) > 2) trade(ladder, other);
        }
      }
    }
    return *this;
  }

 private:
  double consider(const PerAxis& sizes) {
    const double cost = cost_(sizes);
    if (cost < least_) {
      least_ = cost;
      best_ = sizes;
    }
    return cost;
  }

  void vary(const Ladder& ladder) {
    trial_ = best_;
    const std::int64_t old = best_[ladder.axis];
    for (const std::int64_t size : ladder.sizes) {
      trial_[ladder.axis] = size;
      if (size != old && size >= ladder.below(old) && size <= ladder.above(old)) consider(trial_);
    }
  }

  void trade(const Ladder& rising, const Ladder& falling) {
    trial_ = best_;
    trial_[rising.axis] = rising.above(best_[rising.axis]);
    trial_[falling.axis] = falling.below(best_[falling.axis]);
    if (trial_[rising.axis] != best_[rising.axis] && trial_[falling.axis] != best_[falling.axis]) consider(trial_);
  }

  const std::vector<Ladder>& ladders_;
  Cost cost_;
  PerAxis best_;
  double least_;
  PerAxis trial_;
};

/// Sizes of up to `most` that cut an extent into pieces: the smallest for each number of them if they are few, and
/// otherwise round ones, which have three significant bits.
Ladder pieces_of(ir::AxisId axis, std::int64_t extent, std::int64_t most) {
  Ladder ladder{axis};
  for (std::int64_t size = 1; size <= std::min(extent, most); ++size) {
    const auto bits = static_cast<std::uint64_t>(size);
    const bool is_even = size == divide_up(extent, divide_up(extent, size));
    const bool is_round = bits >> std::countr_zero(bits) < 8;
    if (extent <= 4 * size ? is_even || std::has_single_bit(bits) : is_round) ladder.sizes.push_back(size);
  }
  return ladder;
}

/// A block tile may overlap its neighbour on the output's axes, but not along a sum.
std::vector<Ladder> block_tile_ladders(const Chain& chain) {
  const PerAxis& extents = chain.nest->extents;
  std::vector<Ladder> ladders;
  for (const ir::AxisId axis : chain.tiled) ladders.push_back(pieces_of(axis, extents[axis], longest_block_side));
  for (const ir::AxisId axis : chain.stepped) {
    Ladder& ladder = ladders.emplace_back(Ladder{axis});
    for (std::int64_t size = 1; size <= std::min(extents[axis], longest_block_side); ++size) {
      if (extents[axis] % size == 0) ladder.sizes.push_back(size);
    }
  }
  return ladders;
}

/// Gives block tiles their register tiles and their times, for one size of block.
class Pricer {
 public:
  Pricer(const Chain& chain, const Target& target, std::int64_t threads)
      : chain_(chain), target_(target), threads_(threads) {}

  const Candidate& operator()(const PerAxis& block_tile) {
    const auto [entry, is_new] = known_.try_emplace(block_tile, Candidate{.seconds = INFINITY});
    if (!is_new || !may_fit(block_tile)) return entry->second;
    std::vector<PerAxis> tiles;
    tiles.reserve(chain_.links.size());
    for (const Link& link : chain_.links) tiles.push_back(choose_tile(link, block_tile));
    Schedule schedule = plain_schedule(chain_, threads_, block_tile, std::move(tiles));
    const double seconds = estimate_seconds(chain_, schedule, target_, Banks::typical);
    return entry->second = {std::move(schedule), seconds};
  }

 private:
  /// Whether each link's own shared tiles fit together.
  bool may_fit(const PerAxis& block_tile) const {
    const auto bytes_of = [&](std::size_t shared_tile) {
      return static_cast<double>(volume(chain_.shared_tiles[shared_tile].axes, block_tile)) *
             static_cast<double>(chain_.shared_tiles[shared_tile].element_bytes());
    };
    return std::ranges::all_of(chain_.links, [&](const Link& link) {
      double bytes = bytes_of(link.result);
      for (const std::size_t factor : link.factors) bytes += bytes_of(factor);
      return bytes <= target_.shared_bytes;
    });
  }

  PerAxis choose_tile(const Link& link, const PerAxis& block_tile) const {
    std::vector<Ladder> ladders;
    for (const ir::AxisId axis : chain_.shared_tiles[link.result].axes) {
      if (block_tile[axis] > 1) ladders.push_back(pieces_of(axis, block_tile[axis], longest_tile_side));
    }
    const auto cost = [&](const PerAxis& tile) { return tile_cost(chain_, link, block_tile, tile, threads_, target_); };
    return Climber(ladders, PerAxis(block_tile.size(), 1), cost).grow().polish().best();
  }

  const Chain& chain_;
  const Target& target_;
  std::int64_t threads_;
  std::map<PerAxis, Candidate> known_;
};

/// Changes the layout of one of a link's shared tiles, or how its lanes are numbered.
void change(const Link& link, Tiling& tiling, std::vector<Layout>& layouts, std::mt19937& random) {
  const std::size_t which = random() % (link.factors.size() + 2);
  const bool is_tiling = which > link.factors.size();
  Layout& layout = layouts[which < link.factors.size() ? link.factors[which] : link.result];
  Axes& order = is_tiling ? tiling.order : layout.order;
  if (order.size() < 2) return;
  const auto moved = order.begin() + static_cast<std::ptrdiff_t>(1 + random() % (order.size() - 1));
  if (random() % 2 == 0) {
    std::rotate(order.begin() + static_cast<std::ptrdiff_t>(random() % 2), moved, moved + 1);
  } else if (is_tiling) {
    tiling.paired = random() % 4 == 0 ? std::nullopt : std::optional(*moved);
  } else {
    layout.padding[*moved] = static_cast<std::int64_t>(random() % 4 << random() % 3);
  }
}

}  // namespace

std::vector<Candidate> choose_block_tiles(const Chain& chain, const Target& target) {
  const std::vector<Ladder> ladders = block_tile_ladders(chain);
  PerAxis block_tile = chain.nest->extents;
  for (const Ladder& ladder : ladders) block_tile[ladder.axis] = 1;

  // Each size of block starts from the block tile of the first.
  std::vector<Candidate> candidates;
  for (const std::int64_t threads : {256, 128, 512}) {
    Pricer price(chain, target, threads);
    Climber climber(ladders, candidates.empty() ? block_tile : candidates.front().schedule.block_tile,
                    [&](const PerAxis& sizes) { return price(sizes).seconds; });
    if (candidates.empty()) climber.grow();
    if (climber.has_found_any()) candidates.push_back(price(climber.polish().best()));
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::seconds);
  return candidates;
}

Candidate arrange(const Chain& chain, Schedule schedule, const Target& target) {
  const double seconds = estimate_seconds(chain, schedule, target, Banks::simulated);
  Candidate best{std::move(schedule), seconds};
  std::mt19937 random(1);  // A problem must always get the same plan.
  for (int round = 0; round < changes_for_each_link; ++round) {
    for (std::size_t link = 0; link < chain.links.size(); ++link) {
      // A new layout often pays only together with a padding, or with another numbering of the lanes.
      Schedule trial = best.schedule;
      for (auto changes = 1 + random() % 3; changes > 0; --changes) {
        change(chain.links[link], trial.tilings[link], trial.layouts, random);
      }
      const double changed = estimate_seconds(chain, trial, target, Banks::simulated);
      if (changed <= best.seconds) best = {std::move(trial), changed};
    }
  }
  return best;
}

}  // namespace ricci::cuda::chain
