#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/request.hpp"
#include "ricci/expression.hpp"

namespace ricci::compiler {

/// The expression, in either notation, with every extent and type inferred and nothing optimised. An einsum is one
/// definition; compiler/statements/build.hpp says what statements become. Throws if the expression is malformed, or if
/// the request does not fit it.
ir::Program build_program(Expression expression, const Request& request);

}  // namespace ricci::compiler
