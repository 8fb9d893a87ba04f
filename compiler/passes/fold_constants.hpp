#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Works out what is known without running, and puts cheaper forms in the place of dearer ones. Values keep every bit,
/// except that a small whole power becomes a product. No axis of a definition may be empty.
ir::Program fold_constants(ir::Program program);

}  // namespace ricci::compiler
