#pragma once

#include <optional>
#include <vector>

#include "ricci/mpi.hpp"
#include "ricci/plan.hpp"
#include "runtime/mpi/combine.hpp"
#include "runtime/mpi/parts.hpp"

namespace ricci::mpi {

struct Task {
  Part part;
  ricci::Plan plan;

  /// If a rank has several parts, each result is made apart, and this adds it to its window of the rank's total.
  std::optional<ricci::Plan> adding{};
};

struct Plan::State {
  Communicator peers;
  Device device;
  Combiner combiner;
  std::vector<Spec> inputs{};
  Spec output{};
  Spec total{};  ///< The output, in the type that it is added up in.
  Order order{};
  std::string division{};  ///< For reports.
  std::vector<Task> tasks{};
};

}  // namespace ricci::mpi
