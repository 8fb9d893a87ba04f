// Short ways to build a program of index statements and to look at it.
#pragma once

#include <string>
#include <string_view>

#include "compiler/frontend/build_program.hpp"
#include "tests/compiler/lowering.hpp"

namespace ricci::test {

inline compiler::ScalarSpec scalar_of(const std::string& name, const std::string& value) {
  if (value == "true") return {name, DType::boolean};
  if (value.ends_with('i')) return {name, DType::c128};
  if (value.find('.') != std::string::npos) return {name, DType::f64};
  return {name, DType::i64, std::stoll(value)};
}

/// Reads "A=f32[2,3] n=2 alpha=0.5 -> B C=f16[2]": inputs and scalars, and then outputs, with or without specs.
inline compiler::Request request_of(std::string_view names) {
  compiler::Request request;
  bool is_output = false;
  for (const std::string& word : split(names, ' ')) {
    is_output = is_output || word == "->";
    if (word.empty() || word == "->") continue;
    const std::vector<std::string> sides = split(word, '=');
    if (is_output) {
      request.output_names.push_back(sides[0]);
      request.outputs.push_back(sides.size() == 1 ? std::nullopt : std::optional(parse_spec(sides[1])));
    } else if (word.ends_with(']')) {
      request.input_names.push_back(sides[0]);
      request.inputs.push_back(parse_spec(sides[1]));
    } else {
      request.scalars.push_back(scalar_of(sides[0], sides[1]));
    }
  }
  return request;
}

inline ir::Program built(std::string_view text, std::string_view names) {
  ir::Program program = compiler::build_program(text, request_of(names));
  verify(program);
  return program;
}

}  // namespace ricci::test
