#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/statements/symbols.hpp"
#include "compiler/statements/value.hpp"
#include "compiler/syntax/tree.hpp"

namespace ricci::statements {

/// What a program's statements build up.
struct Building {
  ir::Program& program;
  Symbols& symbols;
  const Guards& guards;
  compiler::DynamicExtents& dynamic;
};

/// Appends the definitions of one statement to the program, and makes its name stand for the last of them. `bound` is
/// the shape that the caller gave for that name as an output, if any.
void assign(syntax::Statement statement, const std::vector<ir::Extent>* bound, const Building& building);

}  // namespace ricci::statements
