#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ricci/plan.hpp"
#include "runtime/plan/recipe.hpp"
#include "runtime/plan/runner.hpp"

namespace ricci {

struct Kernel::State {
  std::shared_ptr<const runtime::Recipe> recipe{};
  const runtime::Launch* launch = nullptr;
};

struct Plan::State {
  std::shared_ptr<const runtime::Recipe> recipe{};
  std::vector<Kernel> kernels{};
  runtime::Runner runner{};
};

}  // namespace ricci

namespace ricci::runtime {

Plan make_plan(Recipe recipe);

/// The device that holds all of a call's tensors. Throws if they are on several, or if an output is read-only.
Device check_call(std::span<const Tensor> inputs, std::span<const Tensor> outputs);

}  // namespace ricci::runtime
