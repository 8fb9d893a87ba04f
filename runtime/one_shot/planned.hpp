#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "ricci/plan.hpp"
#include "runtime/shape_free/plan.hpp"

namespace ricci::runtime {

struct CompiledPlan {
  Plan plan;
  std::vector<Spec> outputs;  ///< All of them, for this call's inputs.
};

/// What a one-shot call is to run.
struct Planned {
  static constexpr std::uint64_t for_good = UINT64_MAX;

  std::variant<CompiledPlan, ShapeFreePlan> plan;
  Device device;

  /// If the plan only stands in for the call's own, the number of calls that it is to serve.
  std::uint64_t calls = for_good;

  const ShapeFreePlan* shape_free() const { return std::get_if<ShapeFreePlan>(&plan); }
  const CompiledPlan& compiled() const { return std::get<CompiledPlan>(plan); }
};

}  // namespace ricci::runtime
