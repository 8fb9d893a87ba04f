#include "cli/operands.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <variant>

#include "cli/literal.hpp"
#include "cli/support.hpp"
#include "ricci/ricci.hpp"

namespace ricci::cli {
namespace {

/// An INPUT or a SPEC.
struct Operand {
  std::variant<Spec, Literal, std::filesystem::path> source;
  Spec spec;
};

Operand parse_operand(const std::string& argument) {
  if (const auto number = parse_literal(argument)) return {*number, {}};
  if (std::error_code ignored; argument.ends_with(".npy") || std::filesystem::exists(argument, ignored)) {
    return {std::filesystem::path(argument), load_npy_spec(argument)};
  }
  if (argument.find('[') == std::string::npos) {
    refuse("the operand '{}' is not a file, a number, or a type and shape such as f32[128,64]", argument);
  }
  const Spec spec = parse_spec(argument);
  return {spec, spec};
}

/// The promoted type of the operands that are not numbers. A product of empty vectors has it, and needs no kernel.
DType promoted_type(const std::vector<Operand>& operands, const Options& options) {
  LabelLists product{.output = LabelLists::Term{0}};
  std::vector<Spec> vectors;
  for (const Operand& operand : operands) {
    if (std::holds_alternative<Literal>(operand.source)) continue;
    product.inputs.push_back({0});
    vectors.push_back({operand.spec.dtype, {0}});
  }
  return vectors.empty() ? DType::boolean : compile(product, vectors, options).outputs().front().dtype;
}

std::vector<Operand> parse_operands(const std::vector<std::string>& arguments, const Options& options) {
  if (arguments.empty()) refuse("an INPUT is required for each operand of an einsum string");
  std::ranges::for_each(arguments, refuse_name);
  std::vector<Operand> operands(arguments.size());
  std::ranges::transform(arguments, operands.begin(), parse_operand);

  std::vector<Operand*> numbers;
  for (Operand& operand : operands) {
    if (std::holds_alternative<Literal>(operand.source)) numbers.push_back(&operand);
  }
  if (numbers.empty()) return operands;
  DType dtype = promoted_type(operands, options);
  for (const Operand* number : numbers) dtype = adapt(std::get<Literal>(number->source), dtype);
  for (Operand* number : numbers) number->spec.dtype = dtype;
  return operands;
}

Named require_name(const std::string& argument) {
  Named named = split_name(argument);
  if (named.name.empty()) {
    refuse("'{}' has no name: index statements take each input as NAME=FILE.npy or NAME=NUMBER", argument);
  }
  if (named.value.empty()) refuse("'{}' has no value: write no space after the '='", argument);
  return named;
}

}  // namespace

std::string read_expression(const std::string& argument) {
  if (!argument.starts_with('@')) return argument;
  std::string text = read_filled(argument.substr(1), "expression");
  return holds_statements(text) ? text : std::string(trim(text));  // Statements keep their line numbers.
}

Order read_order(const std::string& argument) {
  if (trim(argument).empty()) refuse("--order is empty: give a path such as [[1,2],[0,1]], or @FILE");
  return parse_order(argument.starts_with('@') ? read_filled(argument.substr(1), "order") : argument);
}

std::vector<Tensor> read_inputs(const std::vector<std::string>& arguments, const Options& options) {
  const Device device = options.device.value_or(Device::cpu());
  std::vector<Tensor> inputs;
  for (const auto& [source, spec] : parse_operands(arguments, options)) {
    if (const auto* path = std::get_if<std::filesystem::path>(&source)) {
      inputs.push_back(load_npy(*path, device));
    } else if (const auto* number = std::get_if<Literal>(&source)) {
      inputs.push_back(to_tensor(*number, spec.dtype).to(device));
    } else if (spec.nonzeros) {
      inputs.push_back(constant(spec, device));
    } else {
      refuse("{} has no values: 'run' takes .npy files and numbers", to_string(spec));
    }
  }
  return inputs;
}

std::vector<Spec> read_specs(const std::vector<std::string>& arguments, const Options& options) {
  std::vector<Spec> specs(arguments.size());
  std::ranges::transform(parse_operands(arguments, options), specs.begin(), &Operand::spec);
  return specs;
}

std::vector<Binding> read_bindings(const std::vector<std::string>& arguments, const ProgramNames& names,
                                   const Options& options) {
  const Device device = options.device.value_or(Device::cpu());
  std::vector<Binding> bindings;
  for (const std::string& argument : arguments) {
    const auto [name, value] = require_name(argument);
    if (const std::optional<Number> number = parse_number(value)) {
      bindings.emplace_back(name, *number);
      continue;
    }
    const auto [source, spec] = parse_operand(value);
    if (const auto* path = std::get_if<std::filesystem::path>(&source)) {
      bindings.emplace_back(name, load_npy(*path, device));
    } else if (spec.nonzeros) {
      bindings.emplace_back(name, constant(spec, device));
    } else if (std::ranges::count(names.assigned, name) > 0 && std::ranges::count(names.read, name) == 0) {
      if (!spec.dynamic.empty()) refuse("{} has a dynamic extent, but 'run' needs its value", argument);
      bindings.emplace_back(name, Tensor::empty(spec.dtype, spec.shape, device));
    } else {
      refuse("{} has no values: 'run' takes a type and shape only for a name that is written and not read", argument);
    }
  }
  return bindings;
}

std::vector<NamedSpec> read_named_specs(const std::vector<std::string>& arguments) {
  std::vector<NamedSpec> specs;
  for (const std::string& argument : arguments) {
    const auto [name, value] = require_name(argument);
    const std::optional<Number> number = parse_number(value);
    specs.push_back(number ? NamedSpec(name, *number) : NamedSpec(name, parse_operand(value).spec));
  }
  return specs;
}

Named split_name(const std::string& argument) {
  const auto in_name = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '\'' || byte >= 0x80;
  };
  const auto end = std::ranges::find_if_not(argument, in_name);
  if (end == argument.begin() || end == argument.end() || *end != '=') return {"", argument};
  return {{argument.begin(), end}, {end + 1, argument.end()}};
}

void refuse_name(const std::string& argument) {
  const auto [name, value] = split_name(argument);
  if (name.empty()) return;
  refuse(
      "'{0}': names belong to index statements, such as 'B[i,j] = A[j,i]'. An einsum string takes its operands in "
      "order: write '{1}', or './{0}' if that is a file's name",
      argument, value);
}

}  // namespace ricci::cli
