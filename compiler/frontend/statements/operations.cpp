#include "compiler/frontend/statements/operations.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <utility>

#include "compiler/frontend/statements/integers.hpp"
#include "compiler/frontend/statements/numbers.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/frontend/syntax/tree.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::statements {
namespace {

using ir::Function;
using ir::TypeClass;
using syntax::reject;

/// A run of up to this many operands is worked out in the order in which it is written.
constexpr std::size_t max_serial_operands = 32;

/// The type that a call works in: the operands' common one or, if the function lacks that, the one that NumPy uses.
Type working_type(Function function, std::string_view word, std::span<const Type> types) {
  const Type type = common_type(types);
  const ir::Domain& domain = signature_of(function).domain;
  if (domain.contains(ir::arithmetic_type(type.dtype))) return type;
  if (ir::class_of(type.dtype) == TypeClass::complex) {
    reject(ErrorKind::type, {word}, "'{}' is not defined for complex values: use real, imag or abs first", word);
  }
  if (!domain.integers) return {DType::f64, type.origin};
  if (function == Function::subtract || function == Function::neg || function == Function::sign) {
    reject(ErrorKind::type, {word}, "'{}' is not defined for bools: use '!=' or '!', or a cast such as i32(...)", word);
  }
  return {type.origin == Origin::tensor ? DType::i8 : DType::i64, type.origin};
}

bool is_comparison(Function function) { return function >= Function::less && function <= Function::not_equal; }

/// A signed integer and a u64 promote to f64, which would round them. NumPy compares them exactly.
Value compare_across_signs(Function function, std::vector<Value> arguments) {
  const bool is_left_signed = arguments.front().type.dtype != DType::u64;
  const Value& with_sign = is_left_signed ? arguments.front() : arguments.back();
  ir::Scalar is_negative =
      call_of(Function::less, duplicate(with_sign.scalar, with_sign.text), ir::constant(0, with_sign.scalar.type));
  const bool wants_less = function == Function::less || function == Function::less_equal;
  const bool if_negative =
      function == Function::not_equal || (function != Function::equal && wants_less == is_left_signed);
  ir::Scalar otherwise = call_of(function, ir::cast(std::move(arguments.front().scalar), DType::u64),
                                 ir::cast(std::move(arguments.back().scalar), DType::u64));
  return {call_of(Function::select, std::move(is_negative), ir::constant(if_negative ? 1 : 0, DType::boolean),
                  std::move(otherwise)),
          {DType::boolean}};
}

/// The calls on integers that promotion alone would get wrong.
std::optional<Value> apply_to_integers(Function function, Type type, std::vector<Value>& arguments) {
  if (!std::ranges::all_of(arguments, [](const Value& each) { return is_integer(each.type.dtype); })) {
    return std::nullopt;
  }
  Value& first = arguments.front();
  if (is_comparison(function) && type.dtype == DType::f64) return compare_across_signs(function, std::move(arguments));
  if (signature_of(function).rule == ir::TypeRule::integer) {
    return Value{ir::cast(std::move(first.scalar), DType::i64), {DType::i64, type.origin}};
  }
  if (function == Function::neg && type.origin == Origin::number &&
      first.scalar == ir::constant(INT64_MIN, DType::u64)) {
    return Value{ir::constant(INT64_MIN, DType::i64), type};
  }
  return std::nullopt;
}

/// As in Python, 10^-3 is a float, and so is 2^-i. As in NumPy, a tensor of integers has no such power.
Type power_type(Type type, std::string_view word, const Value& exponent, const Scope& scope) {
  if (!is_integer(type.dtype) || exponent.type.dtype != DType::i64 || exponent.type.origin == Origin::tensor) {
    return type;
  }
  const Interval powers = interval_of(exponent.scalar, scope);
  if (powers.least >= 0 || powers.most > 0) return type;
  if (!integer_of(exponent.scalar)) scope.context().mark_revised();
  if (type.origin != Origin::tensor) return {DType::f64, type.origin};
  reject(ErrorKind::type, {word}, "an integer has no negative power: cast it first, as in f64(...)");
}

/// Whether a power of indices and numbers may be a fraction, which only a run can tell.
bool may_be_fraction(std::span<const ir::Scalar> power, const Scope& scope) {
  return interval_of(power[1], scope).least < 0 && interval_of(power[0], scope).magnitude() > 1;
}

/// An f32 rounded to a 16-bit type, unless it is past that type's range.
ir::Scalar rounded_to(DType type, const ir::Scalar& value, std::string_view mark) {
  if (const ir::Call* widening = as_call(value, Function::cast); widening && widening->arguments[0].type == type) {
    return value;
  }
  const ir::Scalar rounded = ir::cast(ir::cast(duplicate(value, mark), type), value.type);
  return call_of(Function::select, call_of(Function::isinf, rounded), value, rounded);
}

Value choose(std::string_view word, std::vector<Value> arguments, Scope& scope) {
  Type type = working_type(Function::select, word, std::array{arguments[1].type, arguments[2].type});
  type.origin = std::max(type.origin, arguments[0].type.origin);
  ir::Scalar chosen = convert(std::move(arguments[1]), type.dtype, scope);
  ir::Scalar other = convert(std::move(arguments[2]), type.dtype, scope);
  return {call_of(Function::select, truth(std::move(arguments[0])).scalar, std::move(chosen), std::move(other)), type};
}

/// An operand that has the type of its whole run.
struct Step {
  Function function;
  ir::Scalar operand;
};

/// Adding and subtracting trade places, and so do multiplying and dividing.
Function opposite(Function function) {
  if (function == Function::add || function == Function::subtract) {
    return function == Function::add ? Function::subtract : Function::add;
  }
  return function == Function::multiply ? Function::divide : Function::multiply;
}

ir::Scalar join(ir::Scalar first, std::span<Step> steps) {
  if (steps.size() < max_serial_operands) {
    for (Step& step : steps) first = call_of(step.function, std::move(first), std::move(step.operand));
    return first;
  }
  Step& middle = steps[steps.size() / 2];
  const std::span<Step> later = steps.subspan(steps.size() / 2 + 1);
  if (middle.function == Function::subtract || middle.function == Function::divide) {
    for (Step& step : later) step.function = opposite(step.function);
  }
  return call_of(middle.function, join(std::move(first), steps.first(steps.size() / 2)),
                 join(std::move(middle.operand), later));
}

}  // namespace

Value apply(Function function, std::string_view word, std::vector<Value> arguments, Scope& scope) {
  if (function == Function::select) return choose(word, std::move(arguments), scope);
  if (function == Function::logical_not) arguments.front() = truth(std::move(arguments.front()));
  std::vector<Type> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), &Value::type);
  Type type = working_type(function, word, types);
  if (function == Function::pow) type = power_type(type, word, arguments.back(), scope);
  if (std::optional<Value> result = apply_to_integers(function, type, arguments)) return std::move(*result);

  std::vector<ir::Scalar> scalars;
  scalars.reserve(arguments.size());
  for (Value& argument : arguments) scalars.push_back(convert(std::move(argument), type.dtype, scope));
  if (type.origin == Origin::number) {
    if (std::optional<ir::Scalar> folded = fold(function, scalars, word)) return {std::move(*folded), type};
  }
  if (function == Function::pow && type.origin != Origin::tensor && type.dtype == DType::i64 &&
      may_be_fraction(scalars, scope)) {
    if (!scope.context().dynamic.parameters().empty() && follows_from_shapes(scalars[1], scope)) {
      reject(ErrorKind::shape, {word},
             "whether this power is an integer may depend on a dynamic extent: cast its base to f64");
    }
    scalars[1] = checked_exponent(std::move(scalars[1]), word, scope);
  }
  // A tensor that holds 0.1 as nearly as it can must equal 0.1.
  if (is_comparison(function) && ir::is_narrow_float(type.dtype) &&
      std::ranges::count(types, Origin::number, &Type::origin) > 0) {
    scope.context().mark_revised();
    for (ir::Scalar& side : scalars) side = rounded_to(type.dtype, side, word);
  }
  ir::Scalar result = ir::call(function, std::move(scalars));
  if (result.type != ir::arithmetic_type(type.dtype)) type.dtype = result.type;
  return {std::move(result), type};
}

Value apply_in_turn(Value first, std::vector<Link> rest, Scope& scope) {
  const std::string_view text = first.text;
  Value total = std::move(first);
  std::vector<Step> steps;
  const auto catch_up = [&] {
    if (steps.empty()) return;
    const DType held = ir::arithmetic_type(total.type.dtype);
    total = {join(ir::cast(std::move(total.scalar), held), steps), total.type, text};
    steps.clear();
  };
  for (Link& link : rest) {
    const Function function = syntax::function_of(link.symbol, 2);
    const Type type = working_type(function, link.symbol, std::array{total.type, link.value.type});
    const bool may_fold = steps.empty() && std::holds_alternative<ir::Constant>(total.scalar.node);
    if (type.dtype == total.type.dtype && !may_fold) {
      total.type = type;
      steps.push_back({function, convert(std::move(link.value), type.dtype, scope)});
      continue;
    }
    catch_up();
    std::vector<Value> pair(2);
    pair.front() = std::move(total);
    pair.back() = std::move(link.value);
    total = apply(function, link.symbol, std::move(pair), scope);
    total.text = text;
  }
  catch_up();
  return total;
}

Value multiply(Value first, std::vector<Link> rest, Scope& scope) {
  if (first.type.origin == Origin::number) {
    const auto end =
        std::ranges::find_if(rest, [](const Link& link) { return link.value.type.origin != Origin::number; });
    first = apply_in_turn(std::move(first), {std::move_iterator(rest.begin()), std::move_iterator(end)}, scope);
    rest.erase(rest.begin(), end);
    if (rest.empty()) return first;
  }
  std::vector<Type> types = {first.type};
  for (const Link& link : rest) types.push_back(link.value.type);
  const bool divides = std::ranges::count(rest, "/", &Link::symbol) > 0;
  const Type type = working_type(divides ? Function::divide : Function::multiply, rest.front().symbol, types);

  ir::Scalar leading = convert(std::move(first), type.dtype, scope);
  std::vector<Step> steps;
  steps.reserve(rest.size());
  for (Link& link : rest) {
    steps.push_back({syntax::function_of(link.symbol, 2), convert(std::move(link.value), type.dtype, scope)});
  }
  return {join(std::move(leading), steps), type};
}

}  // namespace ricci::statements
