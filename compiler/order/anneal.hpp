// The search for networks that have too many orders to try them all.
#pragma once

#include "compiler/analysis/cost_model.hpp"
#include "compiler/order/network.hpp"
#include "ricci/order.hpp"

namespace ricci::order {

/// The fastest tree of pairs that is found, by simulated annealing from greedy trees. If its peak is past
/// `bytes`, about half of a budget of time is left over for `anneal_within`.
Tree anneal(const Network& network, const compiler::Rates& rates, const SearchOptions& options, double bytes);

/// The fastest way that is found to keep the peak within `bytes`, by annealing `start` while its labels are sliced. If
/// there is none, the one with the least peak.
SlicedTree anneal_within(const Network& network, const compiler::Rates& rates, const SearchOptions& options,
                         const Tree& start, double bytes);

}  // namespace ricci::order
