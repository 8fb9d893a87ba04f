#include "tests/support/program_problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "compiler/frontend/build_program.hpp"
#include "compiler/frontend/interface.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::test {
namespace {

bool has(const std::vector<std::string>& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

Number parse_number(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  if (text.find_first_not_of("-0123456789") == std::string::npos) return std::stoll(text);
  std::size_t length = 0;
  const double first = std::stod(text, &length);
  if (length == text.size()) return first;
  return length + 1 == text.size() ? std::complex(0.0, first) : std::complex(first, std::stod(text.substr(length)));
}

NamedTensor parse_tensor(const std::string& name, const std::string& text, std::span<const NamedTensor> earlier) {
  const std::size_t mark = std::min(text.find_first_of("<>&"), text.size());
  NamedTensor tensor{.name = name, .spec = parse_spec(text.substr(0, mark)), .is_positive = text[mark] == '>'};
  if (text[mark] == '<') tensor.below = std::stoll(text.substr(mark + 1));
  if (text[mark] != '&') return tensor;

  const std::size_t sign = std::min(text.find_first_of("+-", mark), text.size());
  const auto host = std::ranges::find(earlier, text.substr(mark + 1, sign - mark - 1), &NamedTensor::name);
  ensure(host != earlier.end(), "a tensor lies in an earlier one");
  tensor.lies_in = host - earlier.begin();
  if (sign < text.size()) tensor.shift = std::stoll(text.substr(sign));
  return tensor;
}

void parse_names(const std::string& names, const compiler::Interface& interface, ParsedProblem& parsed) {
  std::istringstream words(names);
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    if (equals == std::string::npos) {
      parsed.tensors.push_back({.name = name, .is_output = true, .has_spec = false});
    } else if (word.find('[') == std::string::npos) {
      parsed.numbers.emplace_back(name, parse_number(word.substr(equals + 1)));
    } else {
      NamedTensor tensor = parse_tensor(name, word.substr(equals + 1), parsed.tensors);
      tensor.is_input = has(interface.read, name) || !has(interface.assigned, name);
      tensor.is_output = has(interface.assigned, name);
      parsed.tensors.push_back(tensor);
    }
  }
  if (std::ranges::none_of(parsed.tensors, &NamedTensor::is_output)) {
    parsed.tensors.push_back({.name = interface.result, .is_output = true, .has_spec = false});
  }
}

}  // namespace

std::string to_string(const ProgramProblem& problem) {
  std::string text = fmt::format(R"({{"{}", "{}", {}}})", problem.text, problem.names, problem.seed);
  if (problem.precision != Precision::full) text += fmt::format(" at {}", to_string(problem.precision));
  if (problem.memory_limit) text += fmt::format(" in {} bytes", *problem.memory_limit);
  return text;
}

ParsedProblem parse(const ProgramProblem& problem) {
  const compiler::Interface interface = compiler::interface_of(problem.text);
  ParsedProblem parsed;
  parse_names(problem.names, interface, parsed);

  compiler::Request& request = parsed.request;
  for (const NamedTensor& tensor : parsed.tensors) {
    if (tensor.is_input) request.input_names.push_back(tensor.name);
    if (tensor.is_input) request.inputs.push_back(tensor.spec);
    if (tensor.is_output) request.output_names.push_back(tensor.name);
    if (tensor.is_output) request.outputs.push_back(tensor.has_spec ? std::optional(tensor.spec) : std::nullopt);
  }
  for (const auto& [name, value] : parsed.numbers) {
    const auto& number = std::get<Number>(value);
    const auto wide = std::visit([](auto held) { return reference::Wide(held); }, number.value());
    request.scalars.push_back({name, number.kind()});
    if (number.kind() == DType::i64 && has(interface.fixed, name)) {
      request.scalars.back().value = std::llround(wide.real());
    }
    parsed.words.emplace_back(wide.real());
    if (number.kind() == DType::c128) parsed.words.emplace_back(wide.imag());
  }
  parsed.program = compiler::build_program(problem.text, request);
  verify(parsed.program);

  const auto output = [&](std::size_t position) -> NamedTensor& {
    return *std::ranges::find(parsed.tensors, request.output_names[position], &NamedTensor::name);
  };

  for (const ir::Tensor& tensor : parsed.program.tensors) {
    if (tensor.role == ir::Role::output && !output(tensor.position).has_spec) {
      output(tensor.position).spec = spec_of(tensor);
    }
    if (tensor.role == ir::Role::input && tensor.position >= request.inputs.size()) {
      output(tensor.position - request.inputs.size()).keeps_elements = true;
    }
  }
  return parsed;
}

CompileArguments compile_arguments(const ProgramProblem& problem) {
  const ParsedProblem parsed = parse(problem);
  CompileArguments arguments{.options = {.precision = problem.precision, .memory_limit = problem.memory_limit}};
  std::size_t bound_outputs = 0;
  for (const NamedTensor& tensor : parsed.tensors) {
    if (!tensor.has_spec) {
      arguments.options.results.push_back(tensor.name);
      continue;
    }
    arguments.names.emplace_back(tensor.name, tensor.spec);
    if (tensor.lies_in) {
      const auto earlier = std::span(parsed.tensors).first(*tensor.lies_in);
      const auto input = static_cast<std::size_t>(std::ranges::count_if(earlier, &NamedTensor::is_input));
      const bool is_exact = tensor.shift == 0 && tensor.spec == parsed.tensors[*tensor.lies_in].spec;
      arguments.options.aliases.push_back({bound_outputs, input, is_exact});
    }
    if (tensor.is_output) ++bound_outputs;
  }
  for (const auto& [name, number] : parsed.numbers) arguments.names.emplace_back(name, std::get<Number>(number));
  return arguments;
}

}  // namespace ricci::test
