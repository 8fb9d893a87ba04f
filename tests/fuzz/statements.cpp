// The input is index statements. Each name that they read is given a tensor of the rank of its first use.
#include <string>
#include <vector>

#include "compiler/frontend/interface.hpp"
#include "runtime/problem/make_problem.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace ricci::fuzz {
namespace {

std::size_t rank_at(std::string_view subscripts) {
  std::size_t rank = subscripts.starts_with("[]") ? 0 : 1;
  int depth = 0;
  for (const char byte : subscripts) {
    if (byte == '[' || byte == '(') ++depth;
    if ((byte == ']' || byte == ')') && --depth == 0) break;
    if (byte == ',' && depth == 1) ++rank;
  }
  return rank;
}

NamedSpec operand_for(const std::string& name, std::string_view text) {
  const std::size_t use = text.find(name + '[');
  if (use == std::string_view::npos) return name.back() % 2 == 0 ? NamedSpec(name, 3) : NamedSpec(name, 0.5);
  const std::int64_t extent = text.size() % 4 == 0 ? 300 : 6;
  return {name, Spec{type_from(name.back()), Shape(rank_at(text.substr(use + name.size())), extent)}};
}

void plan(std::string_view text) {
  std::vector<NamedSpec> names;
  for (const std::string& name : compiler::interface_of(text).read) names.push_back(operand_for(name, text));
  runtime::with_problem(text, std::span<const NamedSpec>(names), options, optimise);
}

}  // namespace
}  // namespace ricci::fuzz

RICCI_FUZZ_TARGET(ricci::fuzz::plan)
