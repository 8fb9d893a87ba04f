#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Rewrites `mean`, `logsumexp`, `argmin` and `argmax` in terms of sums, minima and maxima.
ir::Program expand_reductions(ir::Program program);

}  // namespace ricci::compiler
