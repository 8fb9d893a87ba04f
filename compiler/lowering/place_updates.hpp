#pragma once

#include <span>

#include "compiler/ir/group.hpp"
#include "compiler/request/request.hpp"

namespace ricci::compiler {

/// Has each assignment to a part write into the memory of its base, or if that is still needed, into a copy. So a
/// tensor may then have several writers. A definition keeps its base only if that is the input which its output is.
ir::GroupedProgram place_updates(ir::GroupedProgram grouped, std::span<const Overlap> overlaps);

}  // namespace ricci::compiler
