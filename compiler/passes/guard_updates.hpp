#pragma once

#include <vector>

#include "compiler/ir/lowered.hpp"
#include "compiler/ir/program.hpp"
#include "compiler/request/request.hpp"

namespace ricci::compiler {

/// Makes a run that reports a fault leave its inputs as they were. All checks are done by themselves, and unless they
/// pass, an output that overlaps an input gets its old values back. It reads those through a further input, whose
/// overlap is added to the list.
ir::Program guard_updates(ir::Program program, std::vector<Overlap>& overlaps);

/// Puts each output in the place of its further input, given the number of the request's inputs.
void read_outputs_again(Lowered& lowered, std::size_t inputs);

}  // namespace ricci::compiler
