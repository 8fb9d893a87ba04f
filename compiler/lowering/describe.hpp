// What reports say of a group, in the user's own names.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/group.hpp"

namespace ricci::compiler {

/// A line for each definition that the group works out.
std::string describe(const ir::Program& program, const ir::Group& group);

/// The statements that those definitions come from, in order.
std::vector<std::string> statements_of(const ir::Program& program, const ir::Group& group);

/// The copies that a library of matrix products would make for those definitions, and that are only subscripts here:
/// "the permutation of in0", "the diagonal of A".
std::vector<std::string> elided_copies(const ir::Program& program, const ir::Group& group);

}  // namespace ricci::compiler
