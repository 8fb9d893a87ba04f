// Arithmetic on indices and numbers is done in i64, which may wrap or truncate. Beside floats it must do neither.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/frontend/statements/scope.hpp"
#include "compiler/ir/program.hpp"

namespace ricci::statements {

/// Bounds on the true value of an i64 expression.
struct Interval {
  double least = 0;
  double most = 0;

  double magnitude() const;
};

Interval interval_of(const ir::Scalar& integer, const Scope& scope);

/// The true value as an f64; nothing if the i64 is sure to be that. `mark` is blamed for a remainder that has none.
std::optional<ir::Scalar> true_value(const ir::Scalar& integer, std::string_view mark, Scope& scope);

/// Stores a reduction of the expression, as `Scope::finish` does. If the result may not be the true one, an f64 twin is
/// defined too, for `true_value` to read. Whichever goes unread is never worked out.
ir::TensorId finish_integer(Scope scope, const std::string& name, ir::Scalar integer, std::string_view mark,
                            ir::Reduction reduction = ir::Reduction::sum);

/// The exponent of a power that stays an integer, which reports a fault where it is negative.
ir::Scalar checked_exponent(ir::Scalar exponent, std::string_view mark, const Scope& scope);

/// Whether it is made only of literals, indices and sizes.
bool follows_from_shapes(const ir::Scalar& integer, const Scope& scope);

}  // namespace ricci::statements
