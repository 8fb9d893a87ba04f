// Prices the ways to work out a product of two block-sparse tensors.
#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/blocks/join.hpp"
#include "compiler/blocks/kernels.hpp"

namespace ricci::blocks {

struct Way {
  PerFactor<bool> merges{};  ///< Whether each band of a factor is packed into one matrix.
  Kernel kernel = Kernel::sums;
  std::size_t left = 0;  ///< The factor that gives the kernel its rows.
  double seconds = INFINITY;
};

/// A factor on the price of each way, by which the tests make sure that all are taken.
using Bias = std::function<double(const Way&)>;

struct Machine {
  DType type = DType::f64;  ///< Of the arithmetic.
  compiler::Rates rates{};

  /// If there are any, tasks run in grouped kernels. If not, each has at most one term, and runs as a dense einsum.
  std::int64_t multiprocessors = 0;

  Bias bias{};

  bool is_grouped() const { return multiprocessors > 0; }
  double seconds_to_move(double elements) const {
    return elements * static_cast<double>(size_of(type)) / rates.bytes_per_second;
  }
};

/// What would have to be copied for bands to be merged, and what that would spare.
struct Copies {
  PerFactor<bool> factors{true, true};
  bool result = true;

  /// The mean number of neighbours in memory that a tile reads at once from a factor that is not merged.
  PerFactor<double> runs{INFINITY, INFINITY};
};

/// With no copies, it merges nothing.
Way choose_way(const Join& join, const std::optional<Copies>& copies, const Machine& machine);

}  // namespace ricci::blocks
