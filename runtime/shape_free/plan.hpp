#pragma once

#include <optional>
#include <span>

#include "compiler/shape_free/schedule.hpp"
#include "runtime/problem/problem.hpp"
#include "runtime/shape_free/library.hpp"

namespace ricci::runtime {

/// An einsum on shape-free kernels. It is far lighter than a `Plan`, since it has no reports and keeps no inputs'
/// specs.
struct ShapeFreePlan {
  const KernelLibrary* library = nullptr;
  shape_free::Schedule schedule{};
  Spec output{};
  bool overlaps_output = false;

  /// The inputs must be like those that it was made for. All else is checked as `Plan::run` does.
  void run(std::span<const Tensor> inputs, const Tensor& given, const RunOptions& options) const;
};

/// Nothing if the kernels cannot do it, or if it has a mistake, which the compiler will name.
std::optional<ShapeFreePlan> plan_shape_free(const Problem& problem);

}  // namespace ricci::runtime
