#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/order/order.hpp"

namespace ricci::compiler {

/// Gives temporaries to parts of any body that reads hundreds of elements, since a kernel takes only so many arguments,
/// and the time to compile one grows faster than its size. No temporary passes the budget, or has more elements than
/// the largest tensor that its definition reads or writes.
ir::Program split_bodies(ir::Program program, const order::Budget& budget);

}  // namespace ricci::compiler
