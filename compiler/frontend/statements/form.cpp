#include "compiler/frontend/statements/form.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "compiler/frontend/statements/numbers.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::statements {
namespace {

using ir::Function;
using syntax::Kind;
using syntax::Node;
using syntax::reject;

bool is_constant(const Form& form) { return form.coefficients.empty() && form.sizes.empty() && form.divisions.empty(); }

/// The extent that a form is, if that is one dynamic size plus a constant.
std::optional<ir::Extent> as_extent(const Form& form) {
  if (!form.coefficients.empty() || !form.divisions.empty() || form.sizes.size() != 1) return std::nullopt;
  const auto& [size, factor] = form.sizes.front();
  return factor == 1 ? std::optional(size + (form.constant - size.value)) : std::nullopt;
}

Form constant_form(std::int64_t value) { return {.constant = value, .divisions = {}}; }

/// Adds `scale` times `term` to `sum`.
void add_multiple(Form& sum, Form term, std::int64_t scale, std::string_view mark) {
  const auto add = [&](std::int64_t& total, std::int64_t value) {
    total = *fold(Function::add, total, *fold(Function::multiply, scale, value, mark), mark);
  };
  add(sum.constant, term.constant);
  for (const auto& [index, coefficient] : term.coefficients) add(sum.coefficients[index], coefficient);
  for (auto& [size, factor] : term.sizes) add(sum.sizes.emplace_back(std::move(size), 0).second, factor);
  for (Division& division : term.divisions) {
    add(division.coefficient, std::exchange(division.coefficient, 0));
    sum.divisions.push_back(std::move(division));
  }
}

[[noreturn]] void reject_form(std::string_view mark) {
  reject(ErrorKind::syntax, {mark},
         "a subscript holds only indices, integers, elements of integer tensors, size(T, axis), +, -, * by a constant, "
         "// and %: for anything else, "
         "assign the positions to an integer tensor p and write T[p[i]]");
}

Form combine(Form left, std::string_view symbol, Form right) {
  const Function function = syntax::function_of(symbol, 2);
  if (symbol == "+" || symbol == "-") {
    add_multiple(left, std::move(right), symbol == "+" ? 1 : -1, symbol);
    return left;
  }
  if (symbol == "*" && (is_constant(left) || is_constant(right))) {
    if (is_constant(left)) std::swap(left, right);
    Form product{};
    add_multiple(product, std::move(left), right.constant, symbol);
    return product;
  }
  if (const std::optional<ir::Extent> period = symbol == "%" ? as_extent(right) : std::nullopt;
      period && period->value > 0) {
    return {.divisions = {{function, 1, std::move(left), period->value, period}}};
  }
  if (symbol == "//" || symbol == "%") {
    if (!is_constant(right) || right.constant <= 0) {
      reject(ErrorKind::syntax, {symbol}, "in a subscript, the divisor of '{}' must be a positive constant{}", symbol,
             is_constant(right) ? fmt::format(", but it is {}", right.constant) : "");
    }
    if (!is_constant(left)) return {.divisions = {{function, 1, std::move(left), right.constant}}};
  } else if (function != Function::pow || !is_constant(left) || !is_constant(right) || right.constant < 0) {
    reject_form(symbol);
  }
  return constant_form(*fold(function, left.constant, right.constant, symbol));
}

Form literal_form(const Node& literal) {
  if (literal.extent) return {.constant = literal.extent->value, .sizes = {{*literal.extent, 1}}, .divisions = {}};
  if (const std::optional<std::int64_t> value = integer_of(literal.value)) return constant_form(*value);
  const std::string_view text = syntax::excerpt(literal.text);
  if (literal.value.type == DType::c128) {
    reject(ErrorKind::type, {literal.text}, "{} is an imaginary number: a multiple of i is written {}*i", text,
           text.substr(0, text.size() - 1));
  }
  reject(ErrorKind::type, {literal.text}, "{} is {}, but a subscript or a bound is an i64", text,
         to_string(literal.value.type));
}

/// Adds `scale` times `term` to `sum`, and says whether that stayed inside i64.
bool widen(Range& sum, Range term, std::int64_t scale) {
  if (scale < 0) std::swap(term.least, term.most);
  const auto add = [&](std::int64_t& total, std::int64_t value) {
    const std::optional<std::int64_t> product = checked_product(scale, value);
    return product && !__builtin_add_overflow(total, *product, &total);
  };
  return add(sum.least, term.least) && add(sum.most, term.most);
}

std::optional<Range> range_of(const Division& division, const Extents& extents) {
  const std::int64_t divisor = division.divisor;
  const std::optional<Range> dividend = range_of(division.dividend, extents);
  std::optional<Range> quotient;
  if (dividend) quotient = {floor_divide(dividend->least, divisor), floor_divide(dividend->most, divisor)};
  if (division.function == Function::floor_divide) return quotient;
  if (quotient && quotient->least == quotient->most) {
    return Range{modulo(dividend->least, divisor), modulo(dividend->most, divisor)};
  }
  // All remainders differ by multiples of this.
  std::int64_t step = division.dividend.divisions.empty() ? divisor : 1;
  for (const auto& [index, coefficient] : division.dividend.coefficients) step = std::gcd(step, coefficient % divisor);
  const std::int64_t least = modulo(division.dividend.constant, step);
  return Range{least, divisor - step + least};
}

}  // namespace

bool wraps(const Form& form) {
  return std::ranges::any_of(form.divisions, [](const Division& division) {
    return division.function == ir::Function::modulo || wraps(division.dividend);
  });
}

bool has_sizes(const Form& form) {
  return !form.sizes.empty() || std::ranges::any_of(form.divisions, [](const Division& division) {
    return division.period || has_sizes(division.dividend);
  });
}

bool is_periodic(const Form& form, const ir::Extent& length) {
  if (form.constant != 0 || !form.coefficients.empty() || !form.sizes.empty() || form.divisions.size() != 1) {
    return false;
  }
  const Division& remainder = form.divisions.front();
  return remainder.coefficient == 1 && remainder.period == length && remainder.dividend.divisions.empty();
}

std::optional<Form> from_end(const Form& form, const ir::Extent& length) {
  const std::optional<ir::Extent> size = as_extent({.sizes = form.sizes, .divisions = form.divisions});
  if (!size || length.is_static() || parameter_in(*size) != parameter_in(length)) return std::nullopt;
  Form back = constant_form(length.value - 1);
  add_multiple(back, form, -1, {});
  back.sizes.clear();
  return back;
}

std::optional<ir::Extent> dynamic_bound(const Node& bound) {
  bool is_dynamic = false;
  for_each_node(bound, [&](const Node& each, bool) { is_dynamic = is_dynamic || each.extent; });
  return is_dynamic ? as_extent(form_of(bound)) : std::nullopt;
}

bool is_gather(const Node& subscript) {
  return subscript.kind == Kind::access || std::ranges::any_of(subscript.children, is_gather);
}

void check_in_subscript(const Node& node) {
  if (node.kind != Kind::operation && node.kind != Kind::run && node.kind != Kind::product) reject_form(node.text);
  for (const std::string_view symbol : node.words.empty() ? std::vector{node.word} : node.words) {
    if (symbol == "/") reject(ErrorKind::syntax, {symbol}, "a subscript divides with '//', which rounds down");
    if (std::ranges::count(std::array{"+", "-", "*", "//", "%", "^", "**"}, symbol) == 0) reject_form(symbol);
  }
}

void check_not_from_end(const Node& subscript, const Form& form, std::string_view tensor, std::size_t axis) {
  const bool only_falls = !form.coefficients.empty() && form.divisions.empty() && form.sizes.empty() &&
                          std::ranges::all_of(form.coefficients, [](const auto& term) { return term.second < 0; });
  // In `n - i`, a scalar that happens to be 0 is no mistake.
  const std::string_view text = ungrouped(subscript).text;
  if (!only_falls || form.constant > 0 || !text.starts_with('-') || text.find('+') != std::string_view::npos) return;
  reject(ErrorKind::shape, {subscript.text},
         "no subscript counts from the end: to reverse this axis, write size({}, {}) - 1 - {}", tensor, axis,
         form.coefficients.begin()->first);
}

Form form_of(const Node& subscript) {
  const Node& node = ungrouped(subscript);
  if (node.kind == Kind::literal) return literal_form(node);
  if (node.kind == Kind::index) return {.constant = node.start, .coefficients = {{node.word, 1}}, .divisions = {}};
  check_in_subscript(node);
  Form form = form_of(node.children.front());
  if (node.children.size() == 1) return combine(Form{}, node.word, std::move(form));
  for (std::size_t next = 1; next < node.children.size(); ++next) {
    const std::string_view symbol = node.words.empty() ? node.word : node.words[next - 1];
    form = combine(std::move(form), symbol, form_of(node.children[next]));
  }
  return form;
}

std::int64_t constant_of(const Node& node, std::string_view subject) {
  for_each_node(node, [&](const Node& each, bool) {
    if (each.kind != Kind::index && each.kind != Kind::access && each.kind != Kind::call) return;
    reject(ErrorKind::syntax, {each.text}, "{} is a constant, made of integers, integer scalars and size(T, axis)",
           subject);
  });
  const Form form = form_of(node);
  if (has_sizes(form)) reject(ErrorKind::shape, {node.text}, "{} cannot depend on a dynamic size in this way", subject);
  return form.constant;
}

std::optional<Range> range_of(const Form& form, const Extents& extents) {
  Range range{form.constant, form.constant};
  for (const auto& [index, coefficient] : form.coefficients) {
    if (!widen(range, {0, extents.at(index) - 1}, coefficient)) return std::nullopt;
  }
  for (const Division& division : form.divisions) {
    const std::optional<Range> term = range_of(division, extents);
    if (!term || !widen(range, *term, division.coefficient)) return std::nullopt;
  }
  return range;
}

}  // namespace ricci::statements
