#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Lets readers skip the temporaries that hold nothing new. A copy, a transpose or a cast becomes part of their loads.
/// Of definitions that are equal but for the names and the order of their axes, only the first is read. The definitions
/// that this leaves unread stay in the program.
ir::Program share_work(ir::Program program);

}  // namespace ricci::compiler
