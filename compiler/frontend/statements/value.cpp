#include "compiler/frontend/statements/value.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "compiler/frontend/statements/integers.hpp"
#include "compiler/frontend/statements/numbers.hpp"
#include "compiler/frontend/statements/scope.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/frontend/syntax/tokens.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::statements {
namespace {

using ir::Function;
using ir::TypeClass;
using syntax::reject;

/// The least or the largest i64 that an integer type holds.
std::int64_t extreme(DType type, bool largest) {
  if (type == DType::u64) return largest ? INT64_MAX : 0;
  const ir::Scalar value = ir::identity(largest ? Function::min : Function::max, type);
  return std::get<std::int64_t>(std::get<ir::Constant>(value.node).value);
}

/// A literal as a float or a complex number. It keeps its digits, for printing, unless it overflows.
ir::Scalar inexact_constant(const ir::Scalar& literal, DType type) {
  const auto& value = std::get<ir::Constant>(literal.node).value;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    if (literal.type != DType::u64) return ir::constant(*integer, type);
    return {type, ir::Constant{std::complex(static_cast<double>(static_cast<std::uint64_t>(*integer)))}};
  }
  const auto limit = [&](double part) {
    const double rounded = static_cast<float>(part);
    return ir::part_type(type) == DType::f32 && std::isinf(rounded) ? rounded : part;
  };
  const auto number = std::get<std::complex<double>>(value);
  return {type, ir::Constant{std::complex(limit(number.real()), limit(number.imag()))}};
}

/// An integer number as another integer type. The sooner its value is known, the sooner a misfit is reported.
ir::Scalar fitted(Value value, DType type, const Guards& guards) {
  const std::int64_t least = extreme(type, false);
  const std::int64_t most = extreme(type, true);
  const auto misfit = [&](std::string_view subject) {
    return fmt::format("{0} does not fit {1}, the type that it takes here: cast the other operand to a wider one",
                       subject, to_string(type));
  };
  if (std::holds_alternative<ir::Constant>(value.scalar.node)) {
    const std::optional<std::int64_t> number = integer_of(value.scalar);
    if (number && *number >= least && *number <= most) return ir::constant(*number, type);
    reject(ErrorKind::type, {value.text}, "{}", misfit(ir::to_string(value.scalar, {})));
  }
  if (value.given_scalar) {
    const auto is_same = [&](const ir::Checks::Fit& fit) {
      return fit.scalar == *value.given_scalar && fit.type == type;
    };
    if (std::ranges::none_of(guards.checks.fits, is_same)) guards.checks.fits.push_back({*value.given_scalar, type});
    return ir::cast(std::move(value.scalar), type);
  }
  const auto compare = [&](Function function, std::int64_t bound) {
    return call_of(function, duplicate(value.scalar, value.text), ir::constant(bound, DType::i64));
  };
  ir::Scalar fits =
      call_of(Function::multiply, compare(Function::greater_equal, least), compare(Function::less_equal, most));
  return call_of(Function::select, guards.require(std::move(fits), misfit(syntax::excerpt(value.text)), value.text),
                 ir::cast(std::move(value.scalar), type), ir::constant(0, type));
}

/// The value, ready to be cast to `type`.
ir::Scalar source_for(DType type, Value value, Scope& scope) {
  const bool may_wrap = value.type.origin != Origin::tensor && value.type.dtype == DType::i64;
  if (!may_wrap || ir::class_of(type) < TypeClass::floating) return std::move(value.scalar);
  std::optional<ir::Scalar> inexact = true_value(value.scalar, value.text, scope);
  if (inexact) scope.context().mark_revised();
  return std::move(inexact).value_or(std::move(value.scalar));
}

}  // namespace

ir::Scalar Guards::require(ir::Scalar condition, std::string_view cause, std::string_view mark) const {
  const auto has_cause = [&](std::string_view fault) { return fault.substr(0, fault.find('\n')) == cause; };
  const std::int64_t code = std::ranges::find_if(checks.faults, has_cause) - checks.faults.begin() + 1;
  if (std::cmp_greater(code, checks.faults.size())) {
    checks.faults.push_back(fmt::format("{}{}", cause, syntax::quote(text, {mark})));
  }
  return call_of(Function::require, std::move(condition), ir::constant(code, DType::u32));
}

Type common_type(std::span<const Type> types) {
  std::vector<DType> tensors;
  TypeClass others = TypeClass::boolean;
  Origin origin = Origin::number;
  bool has_index = false;
  for (const Type& type : types) {
    origin = std::max(origin, type.origin);
    has_index = has_index || (type.origin == Origin::index && is_integer(type.dtype));
    if (type.origin == Origin::tensor) {
      tensors.push_back(type.dtype);
    } else {
      others = std::max(others, ir::class_of(type.dtype));
    }
  }
  const DType dtype = ir::promote(tensors);
  const auto joined_with = [&](DType other) { return Type{ir::promote(std::array{dtype, other}), origin}; };
  const bool is_inexact = ir::class_of(dtype) >= TypeClass::floating;
  if (others == TypeClass::complex) return joined_with(is_inexact ? DType::c64 : DType::c128);
  if (is_inexact || others == TypeClass::boolean) return {dtype, origin};
  if (others == TypeClass::floating) return {DType::f64, origin};
  return has_index || dtype == DType::boolean ? joined_with(DType::i64) : Type{dtype, origin};
}

ir::Scalar convert(Value value, DType type, Scope& scope) {
  const DType held = ir::arithmetic_type(type);
  if (value.type.origin == Origin::number && value.type.dtype != type) {
    if (is_integer(value.type.dtype) && is_integer(type)) return fitted(std::move(value), type, scope.context().guards);
    if (std::holds_alternative<ir::Constant>(value.scalar.node) && ir::class_of(type) >= TypeClass::floating) {
      return inexact_constant(value.scalar, held);
    }
  }
  return ir::cast(source_for(held, std::move(value), scope), held);
}

Value cast(Value value, DType type, std::string_view mark, Scope& scope) {
  if (!ir::can_cast(value.type.dtype, type)) {
    reject(ErrorKind::type, {mark}, "a cast from {} to {} would drop an imaginary part: use real or abs",
           to_string(value.type.dtype), to_string(type));
  }
  return {ir::cast(source_for(type, std::move(value), scope), type), {type}};
}

Value truth(Value value) {
  const DType type = ir::arithmetic_type(value.scalar.type);
  if (type != DType::boolean) {
    value.scalar = call_of(Function::not_equal, ir::cast(std::move(value.scalar), type), ir::constant(0, type));
  }
  return {std::move(value.scalar), {DType::boolean, value.type.origin}, value.text};
}

ir::Scalar duplicate(const ir::Scalar& scalar, std::string_view mark) {
  std::size_t nodes = 0;
  ir::for_each_node(scalar, [&](const ir::Scalar&) { ++nodes; });
  if (nodes > syntax::max_tokens) {
    reject(ErrorKind::limit, {mark}, "written out, this has more than {} operations: give a part its own statement",
           syntax::max_tokens);
  }
  return scalar;
}

}  // namespace ricci::statements
