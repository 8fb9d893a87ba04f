#include "compiler/ir/index.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <string_view>

namespace ricci::ir {

Affine to_affine(const Subscript& subscript, std::size_t axes) {
  Affine affine{std::vector<std::int64_t>(axes), subscript.constant};
  for (const auto& [axis, coefficient] : subscript.terms) affine.coefficients.at(axis) += coefficient;
  return affine;
}

Subscript to_subscript(const Affine& affine) {
  Subscript subscript{.constant = affine.constant};
  for (AxisId axis = 0; axis < affine.coefficients.size(); ++axis) {
    if (affine.coefficients[axis] != 0) subscript.terms.push_back({axis, affine.coefficients[axis]});
  }
  return subscript;
}

std::string to_string(const Affine& affine, std::span<const std::string> axis_names) {
  std::string text;
  const auto append = [&](std::int64_t factor, std::string_view name) {
    if (factor == 0) return;
    if (!text.empty()) {
      text += factor < 0 ? " - " : " + ";
    } else if (factor < 0) {
      text += '-';
    }
    if (name.empty() || std::abs(factor) != 1) text += fmt::format("{}{}", std::abs(factor), name.empty() ? "" : "*");
    text += name;
  };
  for (AxisId axis = 0; axis < affine.coefficients.size(); ++axis) append(affine.coefficients[axis], axis_names[axis]);
  append(affine.constant, "");
  return text.empty() ? "0" : text;
}

}  // namespace ricci::ir
