#pragma once

#include "compiler/ir/group.hpp"

namespace ricci::compiler {

/// Whether a group may write `written` while it reads `read` in the very same memory. Each load of that must either
/// meet no stored element, or be just the one that its own position stores.
bool works_in_place(const ir::Group& group, ir::TensorId read, ir::TensorId written);

}  // namespace ricci::compiler
