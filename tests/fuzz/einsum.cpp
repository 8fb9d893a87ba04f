// The input is an einsum string. Its operands are made to fit it where they can, so that most inputs get past the
// parser.
#include <ranges>
#include <vector>

#include "runtime/problem/make_problem.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace ricci::fuzz {
namespace {

Spec operand_for(std::string_view term) {
  Spec spec{.dtype = term.empty() ? DType::f32 : type_from(term.front())};
  for (const unsigned char byte : term) {
    const bool starts_letter = byte >= 0xC0 || (byte >= 'A' && byte <= 'z');
    if (starts_letter) spec.shape.push_back(byte == 'Z' ? 0 : 1 + byte % 7 * (byte % 5));
    if (byte == '.') spec.shape.push_back(term.size() % 2 == 0 ? 1 : 3);
  }
  return spec;
}

void plan(std::string_view text) {
  std::vector<Spec> operands;
  for (const auto term : std::views::split(text.substr(0, text.find("->")), ',')) {
    operands.push_back(operand_for({term.begin(), term.end()}));
  }
  runtime::with_problem(Expression(text), std::span<const Spec>(operands), options, optimise);
}

}  // namespace
}  // namespace ricci::fuzz

RICCI_FUZZ_TARGET(ricci::fuzz::plan)
