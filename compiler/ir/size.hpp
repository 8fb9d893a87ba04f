// Extents, strides and counts of bytes that may be known only when a plan runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ricci/spec.hpp"

namespace ricci::ir {

/// A dynamic extent of a plan. The first is called n0.
struct Parameter {
  std::int64_t typical = 2;  ///< At least twice the multiple, and more than the least.
  std::int64_t multiple = 1;
  std::int64_t least = 1;
};

/// A constant, or a polynomial in the parameters. Sums and products stop growing at 2^62.
struct Size {
  struct Term {
    std::vector<std::size_t> parameters{};  ///< Those that it multiplies, in rising order.
    std::int64_t factor = 1;
    std::int64_t multiple = 1;  ///< The product of the parameters' multiples.

    bool operator==(const Term&) const = default;
  };

  Size(std::int64_t constant = 1) : value(constant) {}
  Size(std::size_t index, const Parameter& parameter);

  /// Of a dynamic size, what it is if the parameters are typical. That may decide costs, but nothing else.
  std::int64_t value;

  std::vector<Term> terms;  ///< Empty for a constant. A constant term comes last.

  bool is_static() const { return terms.empty(); }
  bool operator==(const Size&) const = default;
};

/// The length of an axis. A dynamic one is at least 1 in every run, and typically at least 2.
using Extent = Size;

/// The dynamic extent of a tensor's axis is one parameter plus a constant.
inline std::size_t parameter_in(const Extent& extent) { return extent.terms.front().parameters.front(); }
inline std::int64_t constant_in(const Extent& extent) {
  return extent.terms.size() > 1 ? extent.terms.back().factor : 0;
}

Size operator+(const Size& left, const Size& right);
Size operator*(const Size& left, const Size& right);

std::int64_t evaluate(const Size& size, std::span<const std::int64_t> parameters);

/// A number that divides every value.
std::int64_t divisor_of(const Size& size);

void collect_parameters(const Size& size, std::set<std::size_t>& parameters);

/// The typical value of each.
Shape values_of(std::span<const Size> sizes);

/// "64", "4*n0*n1" or "(n0 - 1)", with the prefix before the name of each parameter.
std::string to_string(const Size& size, std::string_view prefix = "");

/// An extent as a user would know it: "64", "?" or "?-1".
std::string spell(const Extent& extent);
std::string spell(std::span<const Extent> shape);

}  // namespace ricci::ir
