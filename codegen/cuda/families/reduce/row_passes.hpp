// A kernel as passes over rows.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "codegen/cuda/nest/nest.hpp"
#include "compiler/analysis/online.hpp"

namespace ricci::cuda {

/// A body and the outputs that it stores.
struct Storing {
  Body body{};
  std::vector<Operand> outputs{};
};

/// Reductions that run down the columns of the rows, as the gradient of a norm's weights does. Only stores along the
/// row alone read them.
struct Columns {
  Axes row{};
  std::vector<std::size_t> reductions{};
  std::vector<std::size_t> stores{};
};

/// A sum that is taken in the pass of the peak that it follows.
struct Following {
  std::size_t reduction = 0;
  ir::Follower follower{};
  Body terms{};
};

/// A sum of squares that is taken in the pass of the sum that gives its centre.
struct Spreading {
  std::size_t reduction = 0;
  ir::Spread spread{};
};

struct Rows {
  Axes row{};
  Axes others{};
  std::vector<std::size_t> reductions{};
  std::vector<Body> passes{};          ///< For the first of those, which are all but those that ride along.
  std::vector<Following> followers{};  ///< Of one peak. The last reduction then stands for its term.
  std::vector<Spreading> spreads{};
  std::vector<std::size_t> held{};
  Storing epilogue{};
  Storing summary{};
  Columns columns{};
  std::vector<Body> column_terms{};

  bool is_online() const { return !followers.empty() || !spreads.empty(); }
};

/// Nothing unless the kernel goes over its rows several times, or has columns and a sum along each row.
std::optional<Rows> as_rows(const Nest& nest, const Columns& columns = {});

/// The same with as few passes as online reductions allow, for which it rewrites the nest. Nothing if that saves none.
std::optional<Rows> as_online_rows(Nest& nest);

/// The columns of rows that run along some axes. They have no reductions if the kernel has none such.
Columns find_columns(const Nest& nest, const Axes& row);

}  // namespace ricci::cuda
