#pragma once

#include <span>

#include "compiler/ir/group.hpp"
#include "compiler/request/request.hpp"

namespace ricci::compiler {

/// Makes a program safe for outputs that overlap inputs. An output that would be written while such an input is still
/// to be read goes to a temporary, and is copied at the end. Afterwards, a group that touches both works in place.
ir::GroupedProgram separate_aliases(ir::GroupedProgram grouped, std::span<const Overlap> overlaps);

/// Puts a new temporary in the place of an output, and returns the definition that copies it there.
ir::Definition divert_output(ir::GroupedProgram& grouped, ir::TensorId output);

}  // namespace ricci::compiler
