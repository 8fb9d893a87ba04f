#include "python/src/derivatives.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/src/calls.hpp"
#include "ricci/gradient.hpp"

namespace ricci::python {
namespace {

Statements make_statements(std::string text, const NamedSpecs& specs, const Numbers& numbers,
                           std::vector<std::string> results) {
  Statements statements{std::move(text), {}, std::move(results)};
  for (const auto& [name, spec] : specs) statements.names.emplace_back(name, parse_spec(spec));
  add_numbers(statements.names, numbers);
  return statements;
}

/// Python passes constants with the numbers.
std::vector<std::string> tensors_of(const Statements& statements) {
  std::vector<std::string> names;
  for (const auto& [name, value] : statements.names) {
    if (const auto* spec = std::get_if<Spec>(&value); spec != nullptr && !spec->nonzeros) names.push_back(name);
  }
  return names;
}

auto shapes_of(const Statements& statements) {
  std::vector<std::pair<std::string, std::vector<std::tuple<std::optional<std::size_t>, std::size_t, std::int64_t>>>>
      shapes;
  for (const auto& [dtype, extents] : result_shapes(statements)) {
    shapes.push_back({std::string(to_string(dtype)), {}});
    for (const auto& [name, axis, constant] : extents) shapes.back().second.emplace_back(name, axis, constant);
  }
  return shapes;
}

}  // namespace

void bind_derivatives(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Statements>(module, "Statements")
      .def(nb::new_(&make_statements))
      .def_ro("text", &Statements::text)
      .def_ro("results", &Statements::results)
      .def_prop_ro("tensors", &tensors_of)
      .def("shapes", &shapes_of);
  nb::class_<GradientStatements>(module, "GradientStatements")
      .def_ro("forward", &GradientStatements::forward)
      .def_ro("backward", &GradientStatements::backward)
      .def_ro("saved", &GradientStatements::saved)
      .def_ro("unread", &GradientStatements::unread);
  module.def("differentiate", &differentiate, "statements"_a, "by"_a, "options"_a, "saved"_a.none());
  module.def("statements_of", [](const Einsum& call, const std::vector<std::string>& inputs) {
    std::vector<Spec> specs(inputs.size());
    std::ranges::transform(inputs, specs.begin(), parse_spec);
    return statements_of(call.expression(), specs, call.all_options());
  });
}

}  // namespace ricci::python
