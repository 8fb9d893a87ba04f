#include "codegen/cuda/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "codegen/cuda/body.hpp"
#include "codegen/cuda/scalar_source.hpp"

namespace ricci::cuda {
namespace {

std::string joined(const std::vector<std::string>& parts, std::string_view separator, std::string_view if_none) {
  return parts.empty() ? std::string(if_none) : fmt::format("{}", fmt::join(parts, separator));
}

std::string as_comment(std::string_view text) {
  std::string comment = "// ";
  for (const char character : text) comment += character == '\n' ? std::string("\n// ") : std::string(1, character);
  return comment;
}

/// A name that tells kernels apart in a profiler: "ricci_gemm_f32_512x512x64".
std::string kernel_name(const Nest& nest, std::string_view entry) {
  const auto shown = std::span(nest.extents).first(std::min<std::size_t>(nest.extents.size(), 8));
  return fmt::format("ricci_{}_{}{}{}", entry, to_string(nest.term.type), shown.empty() ? "" : "_",
                     fmt::join(shown, "x"));
}

}  // namespace

Description& Description::type(std::string_view name, std::string_view definition) {
  members_ += fmt::format("  using {} = {};\n", name, definition);
  return *this;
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

Description& Description::function(std::string_view signature, std::string_view result) {
  members_ += fmt::format("  RICCI_DEVICE static {} {{ return {}; }}\n", signature, result);
  return *this;
}

Description& Description::offset(std::string_view name, const PerAxis& strides) {
  std::vector<std::string> terms;
  for (ir::AxisId axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] == 0) continue;
    terms.push_back(strides[axis] == 1 ? fmt::format("p[{}]", axis) : fmt::format("{} * p[{}]", strides[axis], axis));
  }
  return function(fmt::format("Index {}(Point{})", name, terms.empty() ? "" : " p"), joined(terms, " + ", "0"));
}

Description& Description::bounds(std::string_view name, const Axes& axes, const PerAxis& limits) {
  std::vector<std::string> tests;
  for (const ir::AxisId axis : axes) tests.push_back(fmt::format("p[{}] < {}", axis, limits[axis]));
  return function(fmt::format("bool {}(Point{})", name, tests.empty() ? "" : " p"), joined(tests, " && ", "true"));
}

Description& Description::factor(const Factor& factor) {
  return function(fmt::format("{} factor(Element x0)", type_source(factor.value.type)), to_source(factor.value));
}

std::string Description::text() const { return fmt::format("struct {} {{\n{}}};\n\n", name_, members_); }

Description& Source::operand(std::string_view name, const Operand& operand, VectorAccess access,
                             std::string_view constness) {
  const std::string element = type_source(operand.type);
  if (std::ranges::find(pointers_, operand.pointer, &Pointer::name) == pointers_.end()) {
    pointers_.push_back({operand.pointer, fmt::format("{}{}*", constness, element), operand.argument});
  }
  const std::string start = operand.start == 0 ? "" : fmt::format(" + {}", operand.start);
  problem_.type(name, fmt::format("::{}", name));
  return operands_.emplace_back(std::string(name))
      .type("Element", element)
      .function(fmt::format("{}Element* data(const Arguments& arguments)", constness),
                fmt::format("arguments.{}{}", operand.pointer, start))
      .offset("offset", operand.strides)
      .number("width", access.width)
      .number("alignment", std::min(operand.alignment, access.width * operand.element_bytes()))
      .number("step", access.step);
}

Description& Source::input(std::string_view name, const Operand& operand, VectorAccess access) {
  return this->operand(name, operand, access, "const ");
}

Description& Source::output(const Operand& operand, VectorAccess access) {
  return this->operand("Output", operand, access, "");
}

void Source::scratch(std::string_view name, std::int64_t offset, bool is_written) {
  const std::string type = is_written ? "u8*" : "const u8*";
  pointers_.push_back({std::string(name), type, {.scratch_offset = offset}});
  problem_.function(fmt::format("{} {}(const Arguments& arguments)", type, name), fmt::format("arguments.{}", name));
}

void Source::term() {
  std::vector<std::string> names;
  std::vector<std::string> parameters;
  for (std::size_t input = 0; input < nest_.inputs.size(); ++input) {
    names.push_back(input_name(input));
    parameters.push_back(fmt::format("{} x{}", type_source(nest_.inputs[input].type), input));
  }
  problem_.type("Inputs", fmt::format("List<{}>", fmt::join(names, ", ")))
      .function(fmt::format("Value term({})", fmt::join(parameters, ", ")), to_source(nest_.term));
}

void Source::finish() {
  problem_.type("Value", type_source(nest_.term.type))
      .function(fmt::format("{} finish(Value sum)", type_source(nest_.finish.type)), to_source(nest_.finish));
}

void Source::combiner() {
  if (!nest_.combiner) return;
  problem_.function("Value identity()", to_source(ir::identity(*nest_.combiner, nest_.term.type)))
      .function("Value combine(Value a, Value b)", fmt::format("{}(a, b)", ir::name_of(*nest_.combiner)));
}

void Source::groups(const Product& product, const PerAxis& extents) {
  problem_.walk("Batch", walk_over(product.batch, extents))
      .walk("Rows", walk_over(product.rows, extents))
      .walk("Columns", walk_over(product.columns, extents))
      .walk("Depth", walk_over(product.depth, extents));
}

codegen::Routine Source::routine(std::string_view family, std::string schedule, codegen::Geometry geometry,
                                 std::int64_t resident) const {
  codegen::Routine routine{.name = kernel_name(nest_, entry_),
                           .family = std::string(family),
                           .schedule = std::move(schedule),
                           .geometry = geometry};
  std::string& text = routine.source;
  text = fmt::format("{}\n// {}: {}\n", as_comment(nest_.text), family, routine.schedule);
  text += fmt::format("using Index = {};\nconstexpr int rank = {};\n#include \"{}.cuh\"\nusing namespace ricci;\n\n",
                      needs_wide_index(nest_) ? "long long" : "int", nest_.extents.size(), entry_);
  text += "struct Arguments {\n";
  for (const Pointer& pointer : pointers_) {
    text += fmt::format("  {} {};\n", pointer.type, pointer.name);
    routine.arguments.push_back(pointer.argument);
  }
  text += "};\n\n";
  for (const Description& description : operands_) text += description.text();
  text += problem_.text();
  text += fmt::format("RICCI_KERNEL({}, {}) {}(const Arguments arguments) {{ {}<Problem>(arguments); }}\n",
                      geometry.threads, resident, routine.name, entry_);
  return routine;
}

std::string input_name(std::size_t input) { return fmt::format("In{}", input); }

}  // namespace ricci::cuda
