// Many einsums against the reference. The emulator takes a sample, since it builds each kernel with the host compiler.
#include <map>
#include <string>
#include <vector>

#include "compiler/ir/types.hpp"
#include "tests/conformance/conformance.hpp"
#include "tests/support/check.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random_problem.hpp"

namespace ricci::test {
namespace {

/// Checks `count` problems on the CPU or a GPU. Each emulated architecture gets its own quarter.
void check_random(Device device, std::uint64_t seed, int count, const ProblemLimits& limits,
                  const Method& method = {}) {
  const int share = is_emulated(device) ? count / 4 : count;
  for (const Device each : device == Device::cpu() ? std::vector{device} : cuda_devices()) {
    check_all(random_problems(seed, share, limits), each, method);
    seed += share;
  }
}

RICCI_CONFORMANCE_TEST("random einsums match the reference", "[random]") {
  check_random(device, 1'000'000, 400, {.size = 3000});
}

RICCI_CONFORMANCE_TEST("random one-shot einsums match the reference", "[random]") {
  std::uint64_t seed = 2'000'000;
  for (const Specialize setting : specialize_settings) {
    check_random(device, seed += 1000, 40, {.size = 40, .max_operands = 3}, {.one_shot = setting});
  }
}

RICCI_CONFORMANCE_TEST("random networks match the reference", "[random]") {
  check_random(device, 3'000'000, 40, {.size = 10'000, .min_operands = 5, .max_operands = 8});
}

RICCI_CONFORMANCE_TEST("random einsums of many tiles match the reference", "[random]") {
  check_random(device, 4'000'000, emulated() ? 24 : 60, {.size = 400'000, .max_operands = 2});
  check_random(device, 5'000'000, emulated() ? 32 : 80, {.size = 1'000'000, .max_operands = 2, .dtypes = {DType::f32}});
}

/// `inputs` and `output` are as `parse_spec` reads them.
Problem problem_of(const std::string& expression, const std::vector<std::string>& inputs,
                   const std::string& output = "") {
  Problem problem{expression};
  for (const std::string& input : inputs) problem.inputs.push_back(parse_spec(input));
  if (!output.empty()) problem.output = parse_spec(output);
  return problem;
}

RICCI_CONFORMANCE_TEST("every element type is contracted", "[types]") {
  std::vector<Problem> problems;
  for (int number = 0; number < std::ssize(ir::type_table); ++number) {
    const auto type = static_cast<DType>(number);
    problems.push_back({"ik,kj->ij", {{type, {19, 12}}, {type, {12, 24}}}});
  }
  check_all(problems, device);
}

RICCI_CONFORMANCE_TEST("the corners of the notation are right", "[notation]") {
  const std::vector<Problem> problems = {
      problem_of(",", {"f32[]", "i16[]"}),
      problem_of("ik,kj->ij", {"f32[3,0]", "f32[0,5]"}, "f32[3,5]:[-7,1]@4"),
      problem_of("i,i->", {"f64[1]", "f64[0]"}),
      problem_of("ij,j->ji", {"c64[0,4]", "c64[4]"}),
      problem_of("iji,j->i", {"i32[5,3,5]:[-1,5,15]", "i32[1]"}),
      problem_of("i...,...j->ji", {"f32[4,3,1]", "f32[6,5]:[0,1]"}),
      problem_of("βα,αZ", {"bf16[5,7]@2", "f16[7,3]"}),
  };
  check_all(problems, device);
}

RICCI_CONFORMANCE_TEST("an output may lie in an input's memory", "[aliasing]") {
  std::vector<Problem> problems = {
      problem_of("ij->ji", {"f32[70,70]"}),
      problem_of("i->i", {"i16[5000]"}, "i16[5000]:[-1]"),
      problem_of("i->i", {"i8[5000]"}, "f64[5000]"),
      problem_of("ij,jk->ik", {"f32[72,72]", "f32[72,72]"}),
  };
  for (Problem& problem : problems) problem.overlap = {.input = 0, .shift = 16};
  for (const Specialize setting : specialize_settings) check_all(problems, device, {.one_shot = setting});
}

/// A row holds an expression of one-letter labels, and sizes such as "a=2,b=3".
Problem einbench_problem(const Row& row, DType type) {
  std::map<char, std::int64_t> extents;
  for (const std::string& size : split(row.at("sizes"), ',')) extents[size.at(0)] = std::stoll(size.substr(2));
  Problem problem{row.at("expr")};
  for (const std::string& term : split(split(problem.expression, '-').front(), ',')) {
    Spec& spec = problem.inputs.emplace_back(Spec{type});
    for (const char label : term) spec.shape.push_back(extents.at(label));
  }
  return problem;
}

RICCI_CONFORMANCE_TEST("the cases of einbench match the reference", "[einbench]") {
  const std::vector<DType> types = {DType::f32, DType::f64, DType::f32, DType::c64, DType::f32, DType::i32};
  const std::vector<Row> rows = read_table(shared_file("cases/einbench_verify.tsv"));
  REQUIRE(rows.size() == 1094);
  std::vector<Problem> problems;
  for (std::size_t i = 0; i < rows.size(); i += is_emulated(device) ? 7 : 1) {
    problems.push_back(einbench_problem(rows[i], types[i % types.size()]));
    problems.back().seed = i;
  }
  check_all(problems, device);
  std::erase_if(problems, [](const Problem& problem) { return problem.inputs.front().dtype == DType::i32; });
  check_all(problems, device, {.one_shot = Specialize::never});
}

}  // namespace
}  // namespace ricci::test
