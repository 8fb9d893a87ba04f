#include "cli/operands.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <variant>

#include "cli/number.hpp"
#include "cli/support.hpp"
#include "ricci/ricci.hpp"

namespace ricci::cli {
namespace {

/// An INPUT or a SPEC.
struct Operand {
  std::variant<Spec, Number, std::filesystem::path> source;
  Spec spec;
};

Operand parse_operand(const std::string& argument) {
  refuse_name(argument);
  if (const auto number = parse_number(argument)) return {*number, {}};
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
    if (std::holds_alternative<Number>(operand.source)) continue;
    product.inputs.push_back({0});
    vectors.push_back({operand.spec.dtype, {0}});
  }
  return vectors.empty() ? DType::boolean : compile(product, vectors, options).outputs().front().dtype;
}

std::vector<Operand> parse_operands(const std::vector<std::string>& arguments, const Options& options) {
  std::vector<Operand> operands(arguments.size());
  std::ranges::transform(arguments, operands.begin(), parse_operand);

  std::vector<Operand*> numbers;
  for (Operand& operand : operands) {
    if (std::holds_alternative<Number>(operand.source)) numbers.push_back(&operand);
  }
  if (numbers.empty()) return operands;
  DType dtype = promoted_type(operands, options);
  for (const Operand* number : numbers) dtype = adapt(std::get<Number>(number->source), dtype);
  for (Operand* number : numbers) number->spec.dtype = dtype;
  return operands;
}

}  // namespace

std::string read_expression(const std::string& argument) {
  if (!argument.starts_with('@')) return argument;
  std::string text(trim(read_text(argument.substr(1))));
  if (text.empty()) refuse("'{}' holds no expression", argument.substr(1));
  return text;
}

std::vector<Tensor> read_inputs(const std::vector<std::string>& arguments, const Options& options) {
  const Device device = options.device.value_or(Device::cpu());
  std::vector<Tensor> inputs;
  for (const auto& [source, spec] : parse_operands(arguments, options)) {
    if (const auto* path = std::get_if<std::filesystem::path>(&source)) {
      inputs.push_back(load_npy(*path, device));
    } else if (const auto* number = std::get_if<Number>(&source)) {
      inputs.push_back(to_tensor(*number, spec.dtype).to(device));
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

void refuse_name(std::string_view argument) {
  const std::size_t equals = argument.find('=');
  if (equals == 0 || equals == std::string_view::npos) return;
  const auto in_name = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '\'' || byte >= 0x80;
  };
  if (!std::ranges::all_of(argument.substr(0, equals), in_name)) return;
  refuse(
      "'{0}': names belong to index statements, which this version does not have. An einsum string takes its "
      "operands in order: write '{1}', or './{0}' if that is a file's name",
      argument, argument.substr(equals + 1));
}

}  // namespace ricci::cli
