// An einsum as launches of shape-free kernels. This takes microseconds: it builds no IR, and searches for no tile.
#pragma once

#include <optional>
#include <vector>

#include "compiler/shape_free/labels.hpp"
#include "compiler/shape_free/match.hpp"

namespace ricci::shape_free {

/// An einsum whose operands agree, and whose types are all among `types`.
struct Einsum {
  const Labelling& labelling;
  Specs inputs;
  const Shape& extents;
  DType type;  ///< That the operands are converted to.
  const Spec& output;
  bool overlaps_output = false;  ///< Whether an input may.
  std::int64_t memory_limit = INT64_MAX;
};

struct Schedule {
  std::vector<Launch> launches{};
  std::int64_t workspace_bytes = 0;
  std::size_t steps = 0;
  double seconds = 0;
  double ideal_seconds = 0;  ///< Of the same steps, with nothing wasted.
};

/// The steps of `tree` have one or two operands. Nothing if they do not fit the memory limit, or the kernels' own
/// limits.
std::optional<Schedule> schedule(const Einsum& einsum, const order::Tree& tree, const Catalog& catalog);

}  // namespace ricci::shape_free
