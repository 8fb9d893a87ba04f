#include "codegen/cuda/families/chain/accesses.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::chain {
namespace {

constexpr std::int64_t widest_bytes = 16;

/// The widest vector along a shared tile's fastest axis that divides `length`, and is aligned in every row.
std::int64_t widest_vector(const SharedTile& shared_tile, const PerAxis& strides, std::int64_t length) {
  std::int64_t width = std::gcd(widest_bytes / shared_tile.element_bytes(), length);
  for (const std::int64_t stride : strides) width = stride == 1 ? width : std::gcd(width, stride);
  return width;
}

/// Works out a link's accesses. Along each axis, a thread's points come in runs as long as its widest vector there.
/// The threads' runs take turns, so that neighbouring lanes touch neighbouring banks.
class Dealer {
 public:
  Dealer(const Chain& chain, const Schedule& schedule, const Placement& placement, std::size_t link)
      : chain_(chain),
        schedule_(schedule),
        placement_(placement),
        link_(chain.links[link]),
        tiling_(schedule.tilings[link]),
        held_(tiling_.tile),
        runs_(held_.size(), 1) {}

  LinkAccesses deal() && {
    LinkAccesses accesses{.result = {.shared_tile = link_.result}};
    for (const std::size_t shared_tile : link_.factors) {
      accesses.factors.push_back({.shared_tile = shared_tile});
      registers_ += registers_of(chain_.shared_tiles[shared_tile], tiling_.tile);
    }
    registers_ += registers_of(chain_.shared_tiles[link_.result], tiling_.tile);
    for (View& view : accesses.factors) choose_width(view);
    choose_width(accesses.result);
    for (View& view : accesses.factors) number_items(view);
    number_items(accesses.result);

    accesses.corners = corners();
    accesses.depth = walk_over_tiles(link_.summed, schedule_.block_tile, held_);
    std::ranges::reverse(accesses.depth);
    accesses.terms = walk_over(joined(tiling_.order, link_.summed), held_);
    return accesses;
  }

 private:
  std::int64_t tiles_along(ir::AxisId axis) const { return divide_up(schedule_.block_tile[axis], tiling_.tile[axis]); }

  void choose_width(View& view) {
    const Axes& order = schedule_.layouts[view.shared_tile].order;
    if (order.empty()) return;
    const ir::AxisId axis = order.front();
    const SharedTile& shared_tile = chain_.shared_tiles[view.shared_tile];
    const bool is_summed = contains(link_.summed, axis);
    // A vector of results must lie in the block tile or out of it as a whole.
    const std::int64_t length =
        std::gcd(is_summed ? 0 : tiling_.tile[axis],
                 is_summed || view.shared_tile == link_.result ? schedule_.block_tile[axis] : 0);
    view.width = widest_vector(shared_tile, placement_.strides[view.shared_tile], length);
    if (is_summed) {
      // A vector along the sum holds the factors of several terms at once, which takes registers.
      const std::int64_t each = registers_of(shared_tile, tiling_.tile);
      if (volume(link_.summed, held_) > held_[axis]) view.width = 1;
      while (view.width > 1 && registers_ + each * (view.width - 1) > most_tile_registers) view.width /= 2;
      registers_ += each * (view.width - 1);
      held_[axis] = std::max(held_[axis], view.width);
    }
    runs_[axis] = std::max(runs_[axis], view.width);
  }

  void number_items(View& view) const {
    view.items.resize(held_.size());
    std::int64_t items = 1;
    for (const ir::AxisId axis : schedule_.layouts[view.shared_tile].order) {
      const std::int64_t width = items == 1 ? view.width : 1;
      const std::int64_t run = runs_[axis];
      if (run > width) view.accesses.push_back({axis, run / width, width});
      if (held_[axis] > run) view.accesses.push_back({axis, held_[axis] / run, run * tiles_along(axis)});
      if (held_[axis] > 1) view.items[axis] = items;
      items *= held_[axis];
    }
  }

  Walk corners() const {
    Walk walk;
    const bool pairs = tiling_.paired && tiles_along(*tiling_.paired) % 2 == 0;
    if (pairs) walk.push_back({*tiling_.paired, 2, runs_[*tiling_.paired]});
    for (const ir::AxisId axis : tiling_.order) {
      const std::int64_t taken = pairs && axis == tiling_.paired ? 2 : 1;
      if (tiles_along(axis) > taken) walk.push_back({axis, tiles_along(axis) / taken, runs_[axis] * taken});
    }
    return walk;
  }

  const Chain& chain_;
  const Schedule& schedule_;
  const Placement& placement_;
  const Link& link_;
  const Tiling& tiling_;
  PerAxis held_;  ///< The points of one turn of the sum's loop.
  PerAxis runs_;
  std::int64_t registers_ = 0;
};

/// The points of an operand's part of the block tile, one by one.
Walk walk_block_tile(const Operand& operand, const PerAxis& strides, const PerAxis& block_tile, bool may_merge) {
  Walk walk;
  for (const Along& digit : walk_over(operand.order, block_tile)) {
    const auto continues = [&](const PerAxis& side) {
      return side[digit.axis] == side[walk.back().axis] * walk.back().size;
    };
    if (may_merge && !walk.empty() && continues(operand.strides) && continues(strides)) {
      walk.back().size *= digit.size;
    } else {
      walk.push_back(digit);
    }
  }
  return walk;
}

Copy in_vectors(Walk walk, std::int64_t width, std::int64_t shared_width, const PerAxis& strides) {
  if (width == 1) return {std::move(walk)};
  const ir::AxisId axis = walk.front().axis;
  walk.front() = {axis, walk.front().size / width, width};
  return {std::move(walk), {axis, width}, {shared_width, strides[axis]}};
}

/// The widest vector, of those that divide `width`, that stays aligned on one side of a copy.
std::int64_t aligned_width(std::int64_t width, const Walk& walk, const PerAxis& strides) {
  if (walk.empty() || strides[walk.front().axis] != 1) return 1;
  for (const Along& digit : std::span(walk).subspan(1)) width = std::gcd(width, strides[digit.axis]);
  return std::gcd(width, walk.front().size);
}

}  // namespace

LinkAccesses link_accesses(const Chain& chain, const Schedule& schedule, const Placement& placement, std::size_t link) {
  return Dealer(chain, schedule, placement, link).deal();
}

Copy input_copy(const Chain& chain, const Schedule& schedule, const Placement& placement, std::size_t shared_tile) {
  const Operand& input = *chain.shared_tiles[shared_tile].input;
  const PerAxis& strides = placement.strides[shared_tile];
  const PerAxis& block_tile = schedule.block_tile;
  Walk walk = walk_block_tile(input, strides, block_tile, true);
  std::int64_t width = std::gcd(std::max<std::int64_t>(input.alignment / input.element_bytes(), 1), input.start);
  // Block tiles start at multiples of their own size, counted from either end of an axis.
  for (const ir::AxisId axis : input.order) {
    const std::int64_t extent = chain.nest->extents[axis];
    if (block_tile[axis] < extent) width = std::gcd(width, input.strides[axis] * std::gcd(block_tile[axis], extent));
  }
  width = aligned_width(aligned_width(width, walk, input.strides), walk, strides);
  return in_vectors(std::move(walk), width, width, strides);
}

Copy output_copy(const Chain& chain, const Schedule& schedule, const Placement& placement) {
  const Nest& nest = *chain.nest;
  const std::size_t shared_tile = chain.links.back().result;
  const PerAxis& strides = placement.strides[shared_tile];
  Walk walk = walk_block_tile(nest.output(), strides, schedule.block_tile, stores_plainly(chain));
  if (walk.empty()) return {};
  const ir::AxisId axis = walk.front().axis;
  const std::int64_t most = std::min<std::int64_t>(most_copies(nest.epilogue), 4);
  const std::int64_t width = std::gcd(access_width(nest.output(), nest.extents, axis, most), schedule.block_tile[axis]);
  const std::int64_t shared_width =
      aligned_width(std::gcd(width, widest_bytes / chain.shared_tiles[shared_tile].element_bytes()), walk, strides);
  return in_vectors(std::move(walk), width, shared_width, strides);
}

bool stores_plainly(const Chain& chain) { return chain.nest->epilogue.is_local && chain.nest->epilogue.inputs.empty(); }

}  // namespace ricci::cuda::chain
