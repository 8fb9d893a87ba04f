#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/order/finder.hpp"
#include "compiler/order/network.hpp"

namespace ricci::order {

/// What to do about a temporary that would be too large.
enum class Excess : std::uint8_t {
  avoid,     ///< Look for a pairwise order without one.
  chain,     ///< Keep the cheapest order, and leave it to fusion to hold that temporary on chip.
  unfactor,  ///< Keep the cheapest order, but let the step that would read it multiply its operands instead.
};

struct Budget {
  std::int64_t temporary_bytes = INT64_MAX;  ///< The most for any one temporary.
  Excess excess = Excess::avoid;
};

/// The time of a path with each step a kernel.
double seconds_of(const Network& network, const Path& path, const compiler::Rates& rates);

/// The cheapest path that is found for two or more operands. Nothing if none keeps to the budget, or if unfactoring
/// takes more than 8 times the arithmetic. Only the exact search can avoid a large temporary.
std::optional<Path> find_path(Finder& finder, const Network& network, const compiler::Rates& rates,
                              const Budget& budget);

/// The path of a sliced tree, with the steps that no slice changes first.
Path path_in_slices(const Network& network, const compiler::Rates& rates, const SlicedTree& tree);

/// The few paths that would be cheapest if their temporaries stayed on chip, each with another last step. Whether they
/// can stay there is for fusion to say. There are none for more than 12 operands.
std::vector<Path> find_paths_on_chip(const Network& network, const compiler::Rates& rates);

}  // namespace ricci::order
