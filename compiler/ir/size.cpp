#include "compiler/ir/size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <numeric>

#include "compiler/support/arithmetic.hpp"

namespace ricci::ir {
namespace {

using Term = Size::Term;

constexpr std::int64_t most = std::int64_t{1} << 62;

std::int64_t times(std::int64_t left, std::int64_t right) {
  return std::clamp(checked_product(left, right).value_or((left < 0) == (right < 0) ? most : -most), -most, most);
}

std::int64_t plus(std::int64_t left, std::int64_t right) {
  return std::clamp(std::clamp(left, -most, most - 1) + std::clamp(right, -most, most), -most, most);
}

std::vector<Term> terms_of(const Size& size) {
  return size.is_static() ? std::vector<Term>{{.factor = size.value}} : size.terms;
}

/// The one spelling of a sum of terms.
Size gather(std::int64_t value, std::vector<Term> terms) {
  std::ranges::sort(terms, std::greater(), &Term::parameters);
  Size size(value);
  for (Term& term : terms) {
    if (!size.terms.empty() && size.terms.back().parameters == term.parameters) {
      size.terms.back().factor = plus(size.terms.back().factor, term.factor);
    } else {
      size.terms.push_back(std::move(term));
    }
  }
  std::erase_if(size.terms, [](const Term& term) { return term.factor == 0; });
  if (size.terms.size() == 1 && size.terms.front().parameters.empty()) size.terms.clear();
  return size;
}

}  // namespace

Size::Size(std::size_t index, const Parameter& parameter)
    : value(parameter.typical), terms{{.parameters = {index}, .multiple = parameter.multiple}} {}

Size operator+(const Size& left, const Size& right) {
  const std::int64_t value = plus(left.value, right.value);
  if (left.is_static() && right.is_static()) return value;
  std::vector<Term> terms = terms_of(left);
  std::ranges::move(terms_of(right), std::back_inserter(terms));
  return gather(value, std::move(terms));
}

Size operator*(const Size& left, const Size& right) {
  const std::int64_t value = times(left.value, right.value);
  if (left.is_static() && right.is_static()) return value;
  std::vector<Term> terms;
  for (const Term& one : terms_of(left)) {
    for (const Term& other : terms_of(right)) {
      Term term{.factor = times(one.factor, other.factor), .multiple = times(one.multiple, other.multiple)};
      std::ranges::merge(one.parameters, other.parameters, std::back_inserter(term.parameters));
      terms.push_back(std::move(term));
    }
  }
  return gather(value, std::move(terms));
}

std::int64_t evaluate(const Size& size, std::span<const std::int64_t> parameters) {
  std::int64_t sum = size.is_static() ? size.value : 0;
  for (const Term& term : size.terms) {
    std::int64_t product = term.factor;
    for (const std::size_t parameter : term.parameters) product = times(product, parameters[parameter]);
    sum = plus(sum, product);
  }
  return sum;
}

std::int64_t divisor_of(const Size& size) {
  std::int64_t divisor = 0;
  for (const Term& term : terms_of(size)) divisor = std::gcd(divisor, times(term.factor, term.multiple));
  return divisor;
}

void collect_parameters(const Size& size, std::set<std::size_t>& parameters) {
  for (const Term& term : size.terms) parameters.insert(term.parameters.begin(), term.parameters.end());
}

Shape values_of(std::span<const Size> sizes) {
  Shape values(sizes.size());
  std::ranges::transform(sizes, values.begin(), &Size::value);
  return values;
}

std::string to_string(const Size& size, std::string_view prefix) {
  if (size.is_static()) return std::to_string(size.value);
  std::string text;
  for (const Term& term : size.terms) {
    std::vector<std::string> factors;
    if (std::abs(term.factor) != 1 || term.parameters.empty()) factors.push_back(std::to_string(std::abs(term.factor)));
    for (const std::size_t parameter : term.parameters) factors.push_back(fmt::format("{}n{}", prefix, parameter));
    if (!text.empty()) text += term.factor < 0 ? " - " : " + ";
    text += fmt::format("{}{}", text.empty() && term.factor < 0 ? "-" : "", fmt::join(factors, "*"));
  }
  return size.terms.size() > 1 ? '(' + text + ')' : text;
}

std::string spell(const Extent& extent) {
  if (extent.is_static()) return std::to_string(extent.value);
  return constant_in(extent) == 0 ? "?" : fmt::format("?{:+}", constant_in(extent));
}

std::string spell(std::span<const Extent> shape) {
  std::vector<std::string> extents(shape.size());
  std::ranges::transform(shape, extents.begin(), [](const Extent& extent) { return spell(extent); });
  return fmt::format("[{}]", fmt::join(extents, ","));
}

}  // namespace ricci::ir
