#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ricci/plan.hpp"
#include "runtime/recipe/recipe.hpp"
#include "runtime/recipe/runner.hpp"

namespace ricci {

struct Kernel::State {
  std::shared_ptr<const runtime::Recipe> recipe{};
  const runtime::Launch* launch = nullptr;
};

struct Plan::State {
  std::shared_ptr<const runtime::Recipe> recipe{};

  /// These three are the recipe's, unless it was made for a wider class of calls than was asked for.
  std::vector<Spec> inputs{};
  std::vector<Spec> outputs{};
  std::size_t workspace_bytes = 0;

  std::vector<Kernel> kernels{};
  runtime::Runner runner{};
  std::vector<std::string> scalar_names{};
  std::vector<std::string> names{};  ///< All that a run binds, each once.
};

}  // namespace ricci

namespace ricci::runtime {

Plan make_plan(Recipe recipe);

}  // namespace ricci::runtime
