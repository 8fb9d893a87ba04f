// The exact search for a pairwise order, and its prices.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/order/network.hpp"

namespace ricci::order {

/// The most operands for which every order is tried.
inline constexpr std::size_t max_exact_operands = 12;

struct Search {
  const Network& network;
  const compiler::Rates& rates;
  double max_temporary_elements = 0;
};

/// A value as a step sees it. Its private labels are those that no other tensor has.
struct Side {
  double elements = 1;  ///< Not counting private labels.
  double private_positions = 1;
  double element_bytes = 4;
};

/// The side of each of the network's operands.
std::vector<Side> sides_of(const Network& network);

/// The cheapest way to contract two values: each may have its private labels summed in a step of its own first.
struct Pairing {
  double seconds = 0;
  bool sums_left_first = false;
  bool sums_right_first = false;
};

/// `shared` counts the positions on the labels that both values have.
Pairing price_pair(const Search& search, const Side& left, const Side& right, double shared, const Side& result);

/// The cheapest of all trees of pairs, outer products included. Nothing if each has too large a temporary.
std::optional<Tree> search_exactly(const Search& search);

/// The cheapest tree for each of up to `count` last steps, cheapest first, as long as it takes less than `max_slowdown`
/// times the least.
std::vector<Tree> search_last_steps(const Search& search, std::size_t count, double max_slowdown);

}  // namespace ricci::order
