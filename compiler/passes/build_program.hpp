#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/request.hpp"
#include "compiler/syntax/einsum.hpp"

namespace ricci::compiler {

/// The einsum as one definition, with every extent and type inferred and nothing optimised. Throws if the operands or
/// the output do not fit it.
ir::Program build_program(const syntax::Einsum& einsum, const Request& request);

}  // namespace ricci::compiler
