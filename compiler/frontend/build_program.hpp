#pragma once

#include <optional>
#include <span>

#include "compiler/ir/program.hpp"
#include "compiler/request/request.hpp"
#include "ricci/expression.hpp"

namespace ricci::compiler {

/// The expression, in either notation, with every extent and type inferred and nothing optimised. An einsum is one
/// definition; compiler/frontend/statements/build.hpp says what statements become. Throws if the expression is
/// malformed, or if the request does not fit it.
ir::Program build_program(Expression expression, const Request& request);

/// An einsum, whose definition has an axis for each label. Throws for index statements.
ir::Program build_einsum(Expression expression, std::span<const Spec> inputs, std::optional<DType> dtype = {});

}  // namespace ricci::compiler
