#pragma once

#include <functional>
#include <vector>

#include "codegen/cuda/generate.hpp"
#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"
#include "ricci/plan.hpp"
#include "runtime/plan/problem.hpp"
#include "runtime/plan/recipe.hpp"

namespace ricci::runtime {

/// Decides how a step runs on a GPU. It is called on the compiling thread, once for each step, in order.
using Chooser = std::function<codegen::Implementation(const ir::Kernel&, const cuda::Settings&)>;

/// The whole way from a problem to binaries. Only the cache of binaries is consulted.
Recipe build_recipe(const Problem& problem, const Chooser& choose);

/// `ricci::compile` with `choose` in place of `cuda::generate`. The plan is neither sought nor kept in the caches.
Plan compile_with(const Chooser& choose, Expression expression, const std::vector<Spec>& inputs,
                  const Options& options = {});
Plan compile_with(const Chooser& choose, std::string_view program, std::span<const NamedSpec> names,
                  const Options& options = {});

}  // namespace ricci::runtime
