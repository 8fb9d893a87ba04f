// How the ranks come to one problem, and to one order for it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/program.hpp"
#include "ricci/mpi.hpp"
#include "runtime/mpi/communicator.hpp"

namespace ricci::mpi {

/// The problem of all the ranks.
struct Whole {
  std::vector<Spec> inputs{};  ///< Row-major, and with the shards joined.
  ir::Program einsum{};

  std::optional<ir::AxisId> sharded_axis{};   ///< Of the einsum's definition.
  std::vector<std::int64_t> shard_lengths{};  ///< By rank.

  const ir::Definition& definition() const { return einsum.definitions.front(); }
};

Whole agree_on_problem(const Communicator& peers, Expression expression, std::span<const Spec> inputs,
                       const Options& options);

/// The best of the ranks' searches, for the inputs that a rank has at most. They have the same `options`.
Order agree_on_order(const Communicator& peers, Expression expression, std::span<const Spec> inputs,
                     OrderOptions options);

}  // namespace ricci::mpi
