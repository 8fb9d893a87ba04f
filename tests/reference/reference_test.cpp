#include "tests/reference/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "compiler/ir/types.hpp"
#include "reference/interpret.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/program_problem.hpp"

namespace ricci::reference {
namespace {

std::vector<Wide> parse_values(const std::string& text) {
  std::vector<Wide> values;
  for (const std::string& word : test::split(text, ' ')) {
    if (word.empty()) continue;
    const std::vector<std::string> parts = test::split(word, ':');
    values.emplace_back(std::stold(parts[0]), parts.size() > 1 ? std::stold(parts[1]) : 0);
  }
  return values;
}

std::optional<DType> optional_dtype(const std::string& name) {
  return name.empty() ? std::nullopt : std::optional(parse_dtype(name));
}

Result evaluate_row(const test::Row& row) {
  const std::vector<std::string> specs = test::split(row.at("inputs"), ' ');
  const std::vector<std::string> texts = test::split(row.at("values"), ';');
  std::vector<std::vector<Wide>> memory(specs.size());
  std::vector<Operand> operands(specs.size());
  for (std::size_t index = 0; index < specs.size(); ++index) {
    const std::vector<Wide> values = parse_values(texts[index]);
    memory[index].resize(values.size());
    operands[index] = {parse_spec(specs[index]), memory[index].data()};
    write(operands[index].spec, memory[index].data(), values);
  }
  return evaluate(row.at("expr"), operands, optional_dtype(row.at("dtype")), optional_dtype(row.at("output")));
}

TEST_CASE("the reference agrees with NumPy on each rule", "[reference]") {
  const std::vector<test::Row> rows = test::read_table(test::project_file("tests/reference/einsum.tsv"));
  REQUIRE_FALSE(rows.empty());
  for (const test::Row& row : rows) {
    CAPTURE(row.at("rule"), row.at("inputs"));
    const Result result = evaluate_row(row);
    const std::vector<Wide> expected = parse_values(row.at("expected"));
    REQUIRE(to_string(result.spec) == row.at("result"));
    REQUIRE(result.values.size() == expected.size());
    const auto rounded = [&](Wide value) { return convert(value, result.spec.dtype, result.spec.dtype); };
    for (std::size_t index = 0; index < expected.size(); ++index) {
      if (std::isnan(expected[index].real())) {
        CHECK(std::isnan(result.values[index].real()));
      } else {
        CHECK(rounded(result.values[index]) == rounded(expected[index]));
      }
    }
  }
}

/// A backslash in the text stands for a line end.
Outcome interpret_row(const test::Row& row) {
  std::string text = row.at("text");
  std::ranges::replace(text, '\\', '\n');
  const test::ParsedProblem parsed = test::parse({text, row.at("names")});
  const std::vector<std::string> texts = test::split(row.at("values"), ';');
  std::vector<std::vector<Wide>> memory;
  std::vector<Operand> operands;
  for (const test::NamedTensor& tensor : parsed.tensors) {
    if (!tensor.is_input) continue;
    const std::vector<Wide> values = parse_values(texts.at(operands.size()));
    write(tensor.spec, memory.emplace_back(values.size()).data(), values);
    operands.push_back({tensor.spec, memory.back().data()});
  }
  return interpret(parsed.program, operands, parsed.words);
}

// NumPy works in the result's own precision, so this also shows that the bounds admit a right implementation.
TEST_CASE("the interpreter agrees with NumPy on each rule of index statements", "[reference]") {
  const std::vector<test::Row> rows = test::read_table(test::project_file("tests/reference/programs.tsv"));
  REQUIRE_FALSE(rows.empty());
  for (const test::Row& row : rows) {
    CAPTURE(row.at("rule"), row.at("text"), row.at("names"));
    Outcome outcome;
    CHECK_NOTHROW(outcome = interpret_row(row));
    const std::vector<std::string> specs = test::split(row.at("results"), ' ');
    CHECK(outcome.outputs.size() == specs.size());
    for (std::size_t index = 0; index < outcome.outputs.size(); ++index) {
      const auto& [spec, elements] = outcome.outputs[index];
      const std::vector<Wide> expected = parse_values(test::split(row.at("expected"), ';').at(index));
      CHECK(to_string(spec) == specs.at(index));
      for (std::size_t i = 0; i < std::min(elements.size(), expected.size()); ++i) {
        CAPTURE(i, expected[i], elements[i].value, elements[i].error);
        CHECK(elements[i].admits(convert(expected[i], spec.dtype, spec.dtype)));
        CHECK(elements[i].error <= (is_finite(expected[i]) ? 2e-4L * (1 + std::abs(expected[i])) : 0));
      }
    }
  }
}

TEST_CASE("any three types promote as in NumPy, and bf16 as f16 does", "[reference]") {
  const std::vector<test::Row> rows = test::read_table(test::project_file("tests/reference/promotion.tsv"));
  REQUIRE(rows.size() == 14 * 15 / 2);
  for (const test::Row& row : rows) {
    for (const auto& [third, promoted] : row) {
      if (third == "first" || third == "second") continue;
      CAPTURE(row.at("first"), row.at("second"), third);
      std::array types{parse_dtype(row.at("first")), parse_dtype(row.at("second")), parse_dtype(third)};
      CHECK(to_string(ir::promote(types)) == promoted);
      std::ranges::replace(types, DType::f16, DType::bf16);
      CHECK(to_string(ir::promote(types)) == (promoted == "f16" ? "bf16" : promoted));
    }
  }
  CHECK(ir::promote(std::array{DType::f16, DType::bf16}) == DType::f32);
}

TEST_CASE("the reference follows strides, and sums the terms' magnitudes", "[reference]") {
  const std::array<float, 5> memory{1, 99, -2, 99, 3};
  const std::array operands{Operand{{DType::f32, {2, 3}, {0, -2}, 4}, &memory[4]},
                            Operand{{DType::f32, {3}, {2}, 4}, memory.data()}};
  const Result result = evaluate("ij,i...j->", std::array{operands[0], operands[0]});
  CHECK(result.values == std::vector<Wide>{28});
  CHECK(result.terms == 6);
  CHECK(read(operands[0]) == std::vector<Wide>{3, -2, 1, 3, -2, 1});

  const Result sum = evaluate("i->", std::span(operands).last(1));
  CHECK(sum.values == std::vector<Wide>{2});
  CHECK(sum.magnitudes == std::vector<long double>{6});
}

TEST_CASE("the reference's casts wrap integers, saturate floats and round once", "[reference]") {
  CHECK(convert(300, DType::i32, DType::u8) == Wide(44));
  CHECK(convert(-1, DType::i8, DType::u64) == Wide(0x1p64L - 1));
  CHECK(convert(300, DType::f32, DType::u8) == Wide(255));
  CHECK(convert(-1e30L, DType::f32, DType::i64) == Wide(-0x1p63L));
  CHECK(convert(-2.75L, DType::f32, DType::i8) == Wide(-2));
  CHECK(convert(NAN, DType::f32, DType::i32) == Wide(0));
  CHECK(convert(NAN, DType::f32, DType::boolean) == Wide(1));
  CHECK(convert(0x1p60L + 0x1p52L + 1, DType::i64, DType::bf16) == Wide(0x1p60L + 0x1p53L));
}

}  // namespace
}  // namespace ricci::reference
