#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Divides a complex value by a real one part by part, and takes a complex `1/z` as a reciprocal. Products are
/// regrouped before this, while these are still quotients.
ir::Program split_quotients(ir::Program program);

}  // namespace ricci::compiler
