#include "compiler/frontend/statements/assign.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include <deque>
#include "compiler/frontend/statements/evaluate.hpp"
#include "compiler/frontend/statements/extents.hpp"
#include "compiler/frontend/statements/integers.hpp"
#include "compiler/frontend/statements/names.hpp"
#include "compiler/frontend/statements/siblings.hpp"
#include "compiler/frontend/statements/sums.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/names.hpp"

namespace ricci::statements {
namespace {

using syntax::Node;
using syntax::reject;

bool is_bare(const Node& subscript) { return ungrouped(subscript).kind == syntax::Kind::index; }

void check_left(const Node& left) {
  for (const Node& subscript : left.children) {
    const Form form = is_gather(subscript) ? Form{} : form_of(subscript);
    if (!form.coefficients.empty() && form.sizes.empty() && form.constant == 0 && form.divisions.empty()) continue;
    reject(
        ErrorKind::syntax, {subscript.text},
        "a subscript on the left is a bare index, or merges indices as in 3*i + j: a statement assigns every element");
  }
}

/// The extent of an axis on the left. Its indices must count through it like the digits of a number.
ir::Extent merged_extent(const Node& subscript, const Context& context) {
  if (is_bare(subscript)) return context.extent_of(ungrouped(subscript).word);
  const Extents& extents = context.extents;
  std::vector<std::pair<std::int64_t, std::string_view>> digits;
  for (const auto& [index, coefficient] : form_of(subscript).coefficients) {
    if (context.dynamic_indices.contains(index)) {
      reject(ErrorKind::shape, {subscript.text}, "index {} is dynamic, so on the left it must stand bare", index);
    }
    if (extents.at(index) == 0) return 0;
    if (extents.at(index) > 1) digits.emplace_back(coefficient, index);
  }
  std::ranges::sort(digits);
  std::int64_t extent = 1;
  for (const auto& [coefficient, index] : digits) {
    if (coefficient != extent) {
      reject(ErrorKind::shape, {subscript.text},
             "this subscript must reach every position exactly once, so the factor of {} must be {}, not {}", index,
             extent, coefficient);
    }
    extent *= extents.at(index);
  }
  return extent;
}

/// Copies a temporary that has an axis for each index into one that has the axes of the left side.
ir::TensorId merge_axes(const Context& context, const Node& left, ir::TensorId source,
                        const std::vector<ir::Extent>& shape) {
  Scope scope(context, free_indices(left));
  std::vector<ir::Subscript> placement;
  placement.reserve(left.children.size());
  for (const Node& subscript : left.children) placement.push_back(scope.subscript_of(form_of(subscript)));
  const DType type = context.program.tensors[source].type;
  ir::Scalar copy{type, ir::Loaded{scope.add(ir::element(source, output_axes(context.program.definitions.back())))}};
  const ir::TensorId result = std::move(scope).finish(std::string(left.word), type, std::move(copy), left.word);
  context.program.definitions.back().placement = std::move(placement);
  context.program.tensors[result].shape = shape;
  return result;
}

/// The shape that the left side must have, if one is known, and why.
struct Expectation {
  const std::vector<ir::Extent>* shape = nullptr;
  std::string_view reason{};
};

Expectation expectation_of(const Node& left, const Symbol* earlier, const std::optional<ir::Tensor>& bound) {
  if (earlier != nullptr && earlier->scalar != nullptr) {
    reject(ErrorKind::argument, {left.word}, "{} is given as a plain number, so it cannot be assigned", left.word);
  }
  Expectation expected;
  if (bound) expected = {&bound->shape, "is given with"};
  if (earlier != nullptr) expected = {&earlier->shape, "already has"};
  if (expected.shape != nullptr && expected.shape->size() != left.children.size()) {
    reject(ErrorKind::shape, {left.word}, "{} {} rank {}, but is assigned with {}", left.word, expected.reason,
           expected.shape->size(), counted(left.children.size(), "subscript"));
  }
  return expected;
}

/// A tensor keeps its type. Numbers have none of their own, so a sum may start at 0.
Type assigned_type(Type value, const Symbol* earlier, const std::optional<ir::Tensor>& bound) {
  if (earlier != nullptr && earlier->origin == Origin::tensor) return {earlier->type};
  const bool adapts = value.origin == Origin::number ||
                      (value.origin == Origin::index && bound && ir::class_of(bound->type) >= ir::TypeClass::floating);
  if (!adapts) return {value.dtype};
  return bound ? Type{bound->type} : value;
}

Symbol define(Scope scope, const Node& left, Value value, Type type) {
  check_assignable(left.word, value.type.dtype, type.dtype);
  ir::Scalar body = convert(std::move(value), type.dtype, scope);
  Symbol symbol{.type = type.dtype, .origin = type.origin};
  const bool is_number = type.origin == Origin::number;
  if (is_number && left.children.empty() && std::holds_alternative<ir::Constant>(body.node)) symbol.literal = body;
  const std::string name(left.word);
  symbol.tensor = is_number && type.dtype == DType::i64
                      ? finish_integer(std::move(scope), name, std::move(body), left.word)
                      : std::move(scope).finish(name, ir::arithmetic_type(type.dtype), std::move(body), left.word);
  return symbol;
}

}  // namespace

void check_assignable(std::string_view name, DType from, DType to) {
  if (!ir::can_cast(from, to)) {
    reject(ErrorKind::type, {name}, "{} is {}, and assigning {} to it would drop an imaginary part: use real", name,
           to_string(to), to_string(from));
  }
  if (ir::class_of(from) != ir::TypeClass::floating || !ir::loses_kind(from, to)) return;
  reject(ErrorKind::type, {name},
         "{0} is {1}, and assigning {2} to it would truncate the value: to allow that, cast it with {1}(...)", name,
         to_string(to), to_string(from));
}

void assign(syntax::Statement statement, const std::optional<ir::Tensor>& bound, const Building& building) {
  const auto& [program, symbols, guards, dynamic, twins, float_types] = building;
  statement = resolve_names(std::move(statement), symbols);
  check_left(statement.left);
  statement = place_sums(std::move(statement), symbols);
  const std::deque<std::string> new_names = part_siblings(statement, symbols);
  const Node& left = statement.left;
  const Symbol* earlier = symbols.find(left.word);
  const Expectation expected = expectation_of(left, earlier, bound);
  const Uses uses = uses_in(statement, symbols, expected.shape);
  const Origins origins = find_dynamic_indices(statement, uses, dynamic);
  const Extents extents = infer_extents(statement, uses);
  const DynamicIndices dynamic_indices = measure(origins, extents, dynamic);

  const Context context{program, symbols, extents, guards, dynamic_indices, dynamic, twins, float_types};
  Scope scope(context, free_indices(left));
  Value value = evaluate(scope, statement.right);
  const Type type = assigned_type(value.type, earlier, bound);
  const bool had_other_type = type.dtype != (earlier != nullptr ? earlier->type : value.type.dtype);
  if (had_other_type || !new_names.empty()) context.mark_revised();
  Symbol symbol = define(std::move(scope), left, std::move(value), type);

  for (const Node& subscript : left.children) symbol.shape.push_back(merged_extent(subscript, context));
  // A bound output that is dynamic takes the result's extent, even if that is shorter than its parameter.
  const bool has_shrunk = earlier != nullptr && ir::values_of(earlier->shape) != ir::values_of(symbol.shape);
  if (expected.shape != nullptr && (has_shrunk || !dynamic.unite(*expected.shape, symbol.shape))) {
    reject(ErrorKind::shape, {left.word}, "{} {} the shape {}, but this statement gives it {}", left.word,
           expected.reason, ir::spell(*expected.shape), ir::spell(symbol.shape));
  }
  if (!std::ranges::all_of(left.children, is_bare)) {
    symbol.tensor = merge_axes(context, left, symbol.tensor, symbol.shape);
  }
  symbols.assign(left.word, std::move(symbol));
}

}  // namespace ricci::statements
