#include "codegen/cuda/emit/description.hpp"

#include <fmt/format.h>

namespace ricci::cuda {
namespace {

std::string join_or(const std::vector<std::string>& parts, std::string_view separator, std::string_view if_none) {
  return parts.empty() ? std::string(if_none) : fmt::format("{}", fmt::join(parts, separator));
}

constexpr std::string_view beside_point = "p.arguments.";

/// The parameter of a function whose result is this text.
std::string_view point_for(std::string_view text) {
  if (text.find(beside_point) != std::string_view::npos) return "Located p";
  return text.find('p') == std::string_view::npos ? "Point" : "Point p";
}

}  // namespace

Description& Description::field(std::string_view type, std::string_view name) {
  members_ += fmt::format("  {} {};\n", type, name);
  return *this;
}

Description& Description::type(std::string_view name, std::string_view definition) {
  members_ += fmt::format("  using {} = {};\n", name, definition);
  return *this;
}

Description& Description::list(std::string_view name, const std::vector<std::string>& types) {
  return type(name, fmt::format("List<{}>", fmt::join(types, ", ")));
}

Description& Description::walk(std::string_view name, const Walk& walk) { return type(name, to_source(walk)); }

Description& Description::number(std::string_view name, std::int64_t value) {
  members_ += fmt::format("  static constexpr {} {} = {};\n", std::in_range<int>(value) ? "int" : "Index", name, value);
  return *this;
}

Description& Description::flag(std::string_view name, bool value) {
  members_ += fmt::format("  static constexpr bool {} = {};\n", name, value);
  return *this;
}

Description& Description::function(std::string_view signature, std::string_view result, std::string_view statements) {
  members_ += statements.empty()
                  ? fmt::format("  RICCI_DEVICE static {} {{ return {}; }}\n", signature, result)
                  : fmt::format("  RICCI_DEVICE static {} {{\n{}    return {};\n  }}\n", signature, statements, result);
  return *this;
}

Description& Description::offset(std::string_view name, std::span<const ir::Size> strides) {
  std::vector<std::string> terms;
  for (ir::AxisId axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] == 0) continue;
    terms.push_back(strides[axis] == 1 ? fmt::format("p[{}]", axis)
                                       : fmt::format("{} * p[{}]", to_string(strides[axis], beside_point), axis));
  }
  const std::string sum = join_or(terms, " + ", "0");
  return function(fmt::format("Index {}({})", name, point_for(sum)), sum);
}

Description& Description::size(std::string_view name, const ir::Size& size) {
  return function(fmt::format("Index {}(const Arguments&{})", name, size.is_static() ? "" : " arguments"),
                  to_string(size, "arguments."));
}

Description& Description::bounds(std::string_view name, const Axes& axes, std::span<const ir::Size> limits) {
  std::vector<std::string> tests;
  for (const ir::AxisId axis : axes) {
    tests.push_back(fmt::format("p[{}] < {}", axis, to_string(limits[axis], beside_point)));
  }
  const std::string test = join_or(tests, " && ", "true");
  return function(fmt::format("bool {}({})", name, point_for(test)), test);
}

Description& Description::clamp(std::string_view name, const Axes& axes, std::span<const ir::Extent> extents,
                                const PerAxis& tile) {
  std::string point = "p";
  for (const ir::AxisId axis : axes) {
    point += fmt::format(".at_most({}, {})", axis, to_string(extents[axis] + -tile[axis], beside_point));
  }
  return function(fmt::format("Point {}({})", name, point_for(point)), point);
}

std::string Description::text() const { return fmt::format("struct {} {{\n{}}};\n\n", name_, members_); }

}  // namespace ricci::cuda
