#pragma once

#include <optional>

#include "compiler/frontend/statements/scope.hpp"
#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::statements {

struct Element {
  Value value{};                       ///< Zero outside the tensor.
  std::optional<ir::Scalar> inside{};  ///< Set if it is padded and may lie outside.
};

/// Reads a tensor or a scalar. Unless it is padded, an access that may leave its tensor is a `Mistake` or, for a
/// gather, a fault at run time.
Element read_element(Scope& scope, const syntax::Node& access, bool is_padded);

}  // namespace ricci::statements
