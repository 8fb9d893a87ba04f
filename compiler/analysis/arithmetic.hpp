#pragma once

#include "compiler/ir/kernel.hpp"

namespace ricci::ir {

/// A kernel's arithmetic as its user would count it, and not as cost models weigh it.
struct Arithmetic {
  /// A sum, a product, a quotient or a function of real numbers counts as one, and a multiply-add as two. Complex ones
  /// count their real operations. Tests, choices, casts and all work on subscripts count as none.
  double flops = 0;

  DType type = DType::f32;  ///< The one that most of them are in.
};

Arithmetic arithmetic_of(const Kernel& kernel);

}  // namespace ricci::ir
