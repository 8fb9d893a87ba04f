#include "compiler/order/search.hpp"

#include <cmath>

namespace ricci::order {
namespace {

double bytes_of(const Side& side) { return side.elements * side.private_positions * side.element_bytes; }

/// A side as the pair's step gets it, and what was spent to make it so.
struct Prepared {
  Side side;
  double seconds = 0;
};

std::optional<Prepared> prepare(const Search& search, const Side& side, bool sums_first) {
  if (!sums_first) return Prepared{side};
  if (!search.network.may_sum_first || side.private_positions == 1 || side.elements > search.max_temporary_elements) {
    return std::nullopt;
  }
  const Side summed{side.elements, 1, search.network.temporary_element_bytes};
  const double flops = step_flops(search.network, 1, side.elements * side.private_positions, side.elements);
  return Prepared{summed, search.rates.seconds(flops, bytes_of(side) + bytes_of(summed))};
}

}  // namespace

std::vector<Side> sides_of(const Network& network) {
  const std::vector<std::size_t> uses = count_uses(network);
  std::vector<Side> sides;
  for (const Operand& operand : network.operands) {
    Side& side = sides.emplace_back(Side{.element_bytes = operand.element_bytes});
    for (const Label label : operand.labels) {
      (uses[label] == 1 ? side.private_positions : side.elements) *= network.extents[label];
    }
  }
  return sides;
}

Pairing price_pair(const Search& search, const Side& left, const Side& right, double shared, const Side& result) {
  Pairing best{INFINITY};
  for (const bool sums_left : {false, true}) {
    for (const bool sums_right : {false, true}) {
      const std::optional<Prepared> first = prepare(search, left, sums_left);
      const std::optional<Prepared> second = prepare(search, right, sums_right);
      if (!first || !second) continue;
      const double positions =
          left.elements / shared * right.elements * first->side.private_positions * second->side.private_positions;
      const double seconds = first->seconds + second->seconds +
                             search.rates.seconds(step_flops(search.network, 2, positions, result.elements),
                                                  bytes_of(first->side) + bytes_of(second->side) + bytes_of(result));
      if (seconds < best.seconds) best = {seconds, sums_left, sums_right};
    }
  }
  return best;
}

}  // namespace ricci::order
