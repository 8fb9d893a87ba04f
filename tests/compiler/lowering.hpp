// Short ways to run the compiler and to look at what comes out.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/cuda/generate.hpp"
#include "compiler/analysis/dag.hpp"
#include "compiler/ir/print.hpp"
#include "compiler/lower_expression.hpp"
#include "ricci/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace ricci::test {

using Counts = std::vector<std::size_t>;

inline compiler::CostModel h100() { return cuda::cost_model(cuda::parse_target("sm_90a")); }

inline compiler::CostModel without_chains() {
  compiler::CostModel costs = h100();
  costs.fused_seconds = nullptr;
  return costs;
}

/// Specs with one space between each two.
inline std::vector<Spec> specs(std::string_view text) {
  std::vector<Spec> parsed;
  for (const std::string& word : split(text, ' ')) parsed.push_back(parse_spec(word));
  return parsed;
}

inline compiler::Lowered lower(Expression expression, const compiler::Request& request) {
  return compiler::lower_expression(expression, request, h100());
}

inline compiler::Lowered lower(Expression expression, std::string_view inputs, compiler::Request request = {}) {
  request.inputs = specs(inputs);
  return lower(expression, request);
}

inline compiler::Lowered lower_apart(Expression expression, std::string_view inputs, compiler::Request request = {}) {
  request.inputs = specs(inputs);
  return compiler::lower_expression(expression, request, without_chains());
}

using Lines = std::vector<std::string>;

inline Lines steps_of(const compiler::Lowered& lowered) {
  Lines lines;
  for (const compiler::Step& step : lowered.steps) lines.push_back(step.description);
  return lines;
}

/// The message of the error that `action` throws, which must be of this kind.
template <class Action>
std::string error_of(ErrorKind kind, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    INFO(error.what());
    CHECK(error.kind() == kind);
    return error.what();
  }
  return "no error";
}

inline std::string refusal(ErrorKind kind, Expression expression, const compiler::Request& request) {
  return error_of(kind, [&] { lower(expression, request); });
}

/// A product of matrices, with `count` + 1 labels.
inline LabelLists chain(std::int64_t count) {
  LabelLists lists;
  for (std::int64_t label = 0; label < count; ++label) lists.inputs.push_back({label, label + 1});
  return lists;
}

}  // namespace ricci::test
