#pragma once

#include "compiler/ir/rewrite.hpp"

namespace ricci::derivatives {

/// Whether a condition surely holds somewhere on the part's reduced axes, for each position on its kept ones, as a
/// causal mask does. It looks only at conditions on the positions of one axis of each kind.
bool always_has_witness(const ir::Program& program, ir::Definition definition, const ir::Part& condition);

}  // namespace ricci::derivatives
