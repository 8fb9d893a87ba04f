#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/statements/symbols.hpp"
#include "compiler/statements/value.hpp"
#include "compiler/syntax/tree.hpp"

namespace ricci::statements {

/// Appends the definitions of one statement to the program, and makes its name stand for the last of them. `bound` is
/// the spec that the caller gave for that name as an output, if any.
void assign(syntax::Statement statement, const Spec* bound, ir::Program& program, Symbols& symbols,
            const Guards& guards);

}  // namespace ricci::statements
