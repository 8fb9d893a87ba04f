#include "compiler/frontend/statements/evaluate.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/frontend/statements/access.hpp"
#include "compiler/frontend/statements/functions.hpp"
#include "compiler/frontend/statements/integers.hpp"
#include "compiler/frontend/statements/names.hpp"
#include "compiler/frontend/statements/operations.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::statements {
namespace {

using ir::Reduction;
using syntax::Kind;
using syntax::Node;
using syntax::reject;

bool finds(Reduction reduction) { return reduction == Reduction::argmin || reduction == Reduction::argmax; }

bool orders(Reduction reduction) {
  return reduction == Reduction::min || reduction == Reduction::max || finds(reduction);
}

/// The type that a reduction combines its terms in.
DType term_type(const Node& node, Reduction reduction, DType body) {
  if (ir::class_of(body) == ir::TypeClass::complex && (orders(reduction) || reduction == Reduction::logsumexp)) {
    reject(ErrorKind::type, {node.word}, "'{}' is not defined for complex values: use real, imag or abs first",
           node.word);
  }
  if ((node.word == "sum" || node.word == "prod") && ir::class_of(body) < ir::TypeClass::floating) {
    return ir::class_of(body) == ir::TypeClass::unsigned_integer ? DType::u64 : DType::i64;
  }
  const bool is_inexact = reduction == Reduction::mean || reduction == Reduction::logsumexp;
  return is_inexact && ir::class_of(body) < ir::TypeClass::floating ? DType::f64 : body;
}

Value evaluate_reduction(Scope& scope, const Node& node) {
  const Context& context = scope.context();
  const Reduction reduction = reduction_named(node.word).value_or(Reduction::sum);
  for (const std::string_view index : node.words) {
    if (!orders(reduction) || context.extents.at(index) > 0) continue;
    reject(ErrorKind::shape, {index}, "{} has no value over index {}, whose extent is 0", node.word, index);
  }
  const std::vector<std::string_view> kept = scope.indices_in(node);

  Scope inner(context, kept, node.words);
  Value body = evaluate(inner, node.children.front());
  if (node.word == "any" || node.word == "all") body = truth(std::move(body));
  Type type{term_type(node, reduction, common_type(std::array{body.type}).dtype), body.type.origin};
  if (ir::class_of(type.dtype) < ir::TypeClass::floating && type.dtype != body.type.dtype &&
      (node.word == "prod" || body.type.dtype != DType::boolean)) {
    context.mark_revised();
  }
  ir::Scalar term = convert(std::move(body), type.dtype, inner);
  const bool may_need_twin = type.origin != Origin::tensor && type.dtype == DType::i64 && !finds(reduction);
  if (finds(reduction)) type = {DType::i64, std::max(type.origin, Origin::index)};

  const std::string name = fmt::format("{}{}", name_of(reduction), context.program.definitions.size());
  const ir::TensorId result =
      may_need_twin
          ? finish_integer(std::move(inner), name, std::move(term), node.text, reduction)
          : std::move(inner).finish(name, ir::arithmetic_type(type.dtype), std::move(term), node.text, reduction);
  ir::Scalar value = scope.read(result, kept);
  if (finds(reduction) && node.start != 0) {
    value = call_of(ir::Function::add, std::move(value), ir::constant(node.start, DType::i64));
  }
  return {std::move(value), type};
}

Value evaluate_pad(Scope& scope, const Node& node) {
  Element element = read_element(scope, node.children.front(), true);
  Value fill = evaluate(scope, node.children.back());
  const Type type = common_type(std::array{element.value.type, fill.type});
  ir::Scalar within = convert(std::move(element.value), type.dtype, scope);
  ir::Scalar without = convert(std::move(fill), type.dtype, scope);
  if (!element.inside && std::holds_alternative<ir::Constant>(without.node)) return {std::move(within), type};
  return {call_of(ir::Function::select, std::move(element.inside).value_or(ir::constant(1, DType::boolean)),
                  std::move(within), std::move(without)),
          type};
}

Value evaluate_call(Scope& scope, const Node& node) {
  std::vector<Value> arguments;
  arguments.reserve(node.children.size());
  for (const Node& child : node.children) arguments.push_back(evaluate(scope, child));
  if (const std::optional<DType> type = cast_named(node.word)) {
    return cast(std::move(arguments[0]), *type, node.word, scope);
  }
  const ir::Function function =
      node.kind == Kind::call ? *function_named(node.word) : syntax::function_of(node.word, arguments.size());
  return apply(function, node.word, std::move(arguments), scope);
}

Value evaluate_run(Scope& scope, const Node& node) {
  const auto operand = [&](std::size_t position) {
    Value value = evaluate(scope, node.children[position]);
    if (node.kind == Kind::product && node.children[position].kind == Kind::group) {
      value.scalar = ir::fenced(std::move(value.scalar));
    }
    return node.word == "&&" || node.word == "||" ? truth(std::move(value)) : std::move(value);
  };
  Value first = operand(0);
  std::vector<Link> rest;
  rest.reserve(node.words.size());
  for (const std::string_view symbol : node.words) rest.push_back({symbol, operand(rest.size() + 1)});
  const auto join = node.kind == Kind::product ? multiply : apply_in_turn;
  return join(std::move(first), std::move(rest), scope);
}

Value dispatch(Scope& scope, const Node& node) {
  switch (node.kind) {
    case Kind::literal:
      return {node.extent ? scope.value_of(*node.extent) : node.value, {node.value.type, Origin::number}};
    case Kind::index:
      return {{DType::i64, ir::Position{{{{scope.axis_of(node.word)}}, node.start}}}, {DType::i64, Origin::index}};
    case Kind::access:
      return read_element(scope, node, false).value;
    case Kind::pad:
      return evaluate_pad(scope, node);
    case Kind::call:
    case Kind::operation:
      return evaluate_call(scope, node);
    case Kind::reduction:
      return evaluate_reduction(scope, node);
    case Kind::run:
    case Kind::product:
      return evaluate_run(scope, node);
    default:
      fail(ErrorKind::internal, "internal error: expected that names are resolved before they are evaluated");
  }
}

}  // namespace

Value evaluate(Scope& scope, const Node& node) {
  Value value = dispatch(scope, ungrouped(node));
  value.text = node.text;
  const auto [type, origin] = value.type;
  if (origin == Origin::tensor && ir::class_of(type) >= ir::TypeClass::floating) {
    scope.context().float_types.insert(type);
  }
  return value;
}

}  // namespace ricci::statements
