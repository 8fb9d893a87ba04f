// The types of values, and the conversions between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/ir/checks.hpp"
#include "compiler/ir/scalar.hpp"

namespace ricci::statements {

class Scope;

/// The strongest thing that a value is made of. A number takes the type of the tensors beside it, and an index does so
/// only beside floats.
enum class Origin : std::uint8_t { number, index, tensor };

/// A type as the user sees it. Unless its origin is a tensor, it is bool, i64, f64 or c128, or u64 for a large literal.
struct Type {
  DType dtype = DType::f32;
  Origin origin = Origin::tensor;
};

struct Value {
  ir::Scalar scalar{};  ///< Of the value's type, or of the type that its arithmetic is done in.
  Type type{};
  std::string_view text{};
  std::optional<std::size_t> given_scalar{};  ///< Set if it is just one of the request's scalars.
};

/// Records what only a run can check.
struct Guards {
  ir::Checks& checks;
  std::string_view text;

  /// The condition, which also reports a fault at `mark` wherever it is false. Faults with one cause share a code,
  /// so that a repeated gather is a common subexpression.
  ir::Scalar require(ir::Scalar condition, std::string_view cause, std::string_view mark) const;
};

/// NumPy 2's promotion, in which numbers are Python's.
Type common_type(std::span<const Type> types);

/// The value as a `type`, held in the type that arithmetic is done in. An integer number must fit an integer type.
/// Arithmetic on indices and numbers reaches a float with its true value, even where an i64 could not hold that.
ir::Scalar convert(Value value, DType type, Scope& scope);

/// A cast that the user wrote.
Value cast(Value value, DType type, std::string_view mark, Scope& scope);

/// Whether the value is other than zero.
Value truth(Value value);

/// A copy to use a second time in one tree. Nested copies grow exponentially, so past a limit it throws a `Mistake`.
ir::Scalar duplicate(const ir::Scalar& scalar, std::string_view mark);

/// A call that takes its arguments without copying them.
template <class... Scalars>
ir::Scalar call_of(ir::Function function, Scalars... arguments) {
  std::vector<ir::Scalar> list;
  (list.push_back(std::move(arguments)), ...);
  return ir::call(function, std::move(list));
}

}  // namespace ricci::statements
