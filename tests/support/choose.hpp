#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "codegen/cuda/generate.hpp"
#include "ricci/options.hpp"
#include "ricci/plan.hpp"

namespace ricci::test {

/// Decides how a step runs on a GPU. It is called on the compiling thread, once for each step, in order.
using Chooser = std::function<codegen::Implementation(const ir::Kernel&, const cuda::Settings&)>;

/// `ricci::compile` for a GPU, with `choose` in place of `cuda::generate`. The plan is neither sought nor kept in the
/// caches.
Plan compile_with(const Chooser& choose, Expression expression, const std::vector<Spec>& inputs,
                  const Options& options);
Plan compile_with(const Chooser& choose, std::string_view program, std::span<const NamedSpec> names,
                  const Options& options);

}  // namespace ricci::test
