#include "runtime/recipe/signature.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/support/fail.hpp"

namespace ricci::runtime {
namespace {

bool holds(std::span<const std::string> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void add_scalar(Signature& signature, const compiler::Interface& interface, const std::string& name, Number number) {
  if (holds(interface.assigned, name)) {
    fail(ErrorKind::argument, "{0} is assigned, so it cannot be a plain number: bind {0} to a tensor", name);
  }
  compiler::ScalarSpec scalar{.name = name, .kind = number.kind()};
  if (scalar.kind == DType::i64 && holds(interface.fixed, name)) scalar.value = std::get<std::int64_t>(number.value());
  signature.scalars.push_back(std::move(scalar));
}

void add_results(Signature& signature, const compiler::Interface& interface, std::span<const std::string> results) {
  for (const std::string& name : results) {
    if (!holds(interface.assigned, name)) {
      fail(ErrorKind::argument, "'{}' is asked for, but the statements assign only {}", name,
           fmt::join(interface.assigned, ", "));
    }
    if (!holds(signature.outputs, name)) signature.outputs.push_back(name);
  }
  if (signature.outputs.empty()) signature.outputs.push_back(interface.result);
}

template <class Named>
Signature sort_names(const compiler::Interface& interface, std::span<const Named> names,
                     std::span<const std::string> results) {
  Signature signature;
  signature.inputs.reserve(names.size());
  for (const Named& named : names) {
    const auto& [name, value] = named;
    if (&*std::ranges::find(names, name, &Named::name) != &named) fail(ErrorKind::argument, "{} is bound twice", name);
    if (const auto* number = std::get_if<Number>(&value)) {
      add_scalar(signature, interface, name, *number);
    } else {
      const bool is_assigned = holds(interface.assigned, name);
      if (!is_assigned || holds(interface.read, name)) signature.inputs.push_back(name);
      if (is_assigned) signature.outputs.push_back(name);
    }
  }
  add_results(signature, interface, results);
  return signature;
}

}  // namespace

std::string Signature::input(std::size_t index) const {
  return has_names() ? inputs[index] : fmt::format("input {}", index);
}

std::string Signature::output(std::size_t index) const {
  return has_names() ? outputs[index] : fmt::format("output {}", index);
}

std::size_t Signature::first_word(std::size_t scalar) const {
  return scalar + std::ranges::count(std::span(scalars).first(scalar), DType::c128, &compiler::ScalarSpec::kind);
}

Signature signature_of(const compiler::Interface& interface, std::span<const Binding> names,
                       std::span<const std::string> results) {
  return sort_names(interface, names, results);
}

Signature signature_of(const compiler::Interface& interface, std::span<const NamedSpec> names,
                       std::span<const std::string> results) {
  return sort_names(interface, names, results);
}

std::string_view describe_kind(DType kind) {
  if (kind == DType::boolean) return "bool";
  if (kind == DType::i64) return "integer";
  return kind == DType::f64 ? "real" : "complex";
}

}  // namespace ricci::runtime
