#include "tests/conformance/reported_bug.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "compiler/ir/layout.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/values.hpp"

namespace ricci::test {
namespace {

using reference::Wide;

const std::map<std::string, DType>& numpy_types() {
  static const std::map<std::string, DType> types = {
      {"bool", DType::boolean}, {"int8", DType::i8},     {"int16", DType::i16},   {"int32", DType::i32},
      {"int64", DType::i64},    {"float32", DType::f32}, {"float64", DType::f64}, {"complex128", DType::c128}};
  return types;
}

Shape shape_of(const std::string& text, char separator) {
  Shape shape;
  if (text.empty() || text == "()") return shape;
  for (const std::string& extent : split(text, separator)) shape.push_back(std::stoll(extent));
  return shape;
}

/// The text between `opening` and the next `closing`, or the end.
std::string between(const std::string& text, const std::string& opening, char closing) {
  const std::size_t begin = text.find(opening);
  REQUIRE(begin != std::string::npos);
  return split(text.substr(begin + opening.size()), closing).front();
}

/// Reads a list of Python's numbers: "True", "8" or "(10+0j)".
std::vector<Wide> numbers(const std::string& list) {
  std::vector<Wide> values;
  if (list.empty()) return values;
  for (const std::string& word : split(list, ',')) {
    long double real = word == "True" ? 1 : 0;
    long double imaginary = 0;
    if (word != "True") std::istringstream(word.substr(word.starts_with('(') ? 1 : 0)) >> real >> imaginary;
    values.emplace_back(real, imaginary);
  }
  return values;
}

}  // namespace

bool ReportedBug::expects_values() const { return numpy_types().contains(split(expected, '[').front()); }

DType ReportedBug::result_type() const { return numpy_types().at(split(expected, '[').front()); }

std::vector<Tensor> ReportedBug::operands(Device device) const {
  std::vector<Tensor> tensors;
  for (const Spec& spec : problem.inputs) {
    std::vector<Wide> values(ir::element_count(spec.shape));
    for (std::size_t n = 0; n < values.size(); ++n) values[n] = n + 1 + tensors.size();
    tensors.push_back(tensor_of(spec.dtype, spec.shape, values, device));
  }
  return tensors;
}

void ReportedBug::check_values(const Tensor& result) const {
  REQUIRE(result.shape() == shape_of(between(expected, "[", ']'), ','));
  const std::vector<Wide> values = values_of(result);
  if (expected.find("first4=") == std::string::npos) {
    CHECK(values == numbers(between(expected, " [", ']')));
    return;
  }
  Wide sum = 0;
  Wide weighted_sum = 0;
  for (std::size_t n = 0; n < values.size(); ++n) {
    sum += values[n];
    weighted_sum += static_cast<long double>(n + 1) * values[n];
  }
  CHECK(std::vector(values.begin(), values.begin() + 4) == numbers(between(expected, "first4=[", ']')));
  CHECK(sum == numbers(between(expected, " sum=", ' ')).at(0));
  CHECK(weighted_sum == numbers(between(expected, " wsum=", ' ')).at(0));
}

std::vector<ReportedBug> reported_bugs() {
  std::vector<ReportedBug> bugs;
  for (const Row& row : read_table(shared_file("cases/bugs.tsv"))) {
    const std::string& expected = row.at("expected");
    ReportedBug bug{row.at("url"), {row.at("expr")}, expected.substr(0, expected.find(" | "))};
    const std::vector<std::string> types = split(row.at("dtype"), ';');
    for (const std::string& shape : split(row.at("shapes"), ';')) {
      const std::string& type = types.at(types.size() == 1 ? 0 : bug.problem.inputs.size());
      bug.problem.inputs.push_back({numpy_types().at(type), shape_of(shape, 'x')});
    }
    bugs.push_back(bug);
  }
  return bugs;
}

ReportedBug reported_bug(std::string_view ending) {
  const std::vector<ReportedBug> bugs = reported_bugs();
  const auto found = std::ranges::find_if(bugs, [&](const ReportedBug& bug) { return bug.url.ends_with(ending); });
  REQUIRE(found != bugs.end());
  return *found;
}

}  // namespace ricci::test
