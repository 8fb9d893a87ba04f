// The first test runs each row as it is listed. The others add what the rows' notes and prose ask for; those that need
// gigabytes are in large_test.cpp.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tests/conformance/conformance.hpp"
#include "tests/conformance/reported_bug.hpp"
#include "tests/support/values.hpp"

namespace ricci::test {
namespace {

using reference::Wide;

/// The message of the shape error that a row must raise.
std::string refusal(const ReportedBug& bug, Device device) {
  try {
    einsum(bug.problem.expression, bug.operands(device));
  } catch (const Error& error) {
    CHECK(error.kind() == ErrorKind::shape);
    return error.what();
  }
  return "";
}

/// A row's problem, with other shapes.
Problem resized(std::string_view url, const std::vector<Shape>& shapes) {
  Problem problem = reported_bug(url).problem;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) problem.inputs[i].shape = shapes.at(i);
  return problem;
}

Plan plan_for(const Problem& problem, Device device) {
  return compile(problem.expression, problem.inputs, {.device = device});
}

RICCI_CONFORMANCE_TEST("the cases of other libraries' bugs give the listed results", "[bugs]") {
  const std::vector<std::string> tested_apart = {"pytorch/issues/78275",  "pytorch/issues/80808",
                                                 "opt_einsum/issues/254", "opt_einsum/issues/248",
                                                 "discopy/issues/447",    "tinygrad/pull/8268"};
  std::vector<ReportedBug> bugs = reported_bugs();
  std::erase_if(bugs, [](const ReportedBug& bug) { return bug.problem.expression.find('=') != std::string::npos; });

  // Into poisoned outputs first, which also compiles the kernels side by side.
  std::vector<Problem> problems;
  for (const ReportedBug& bug : bugs) {
    if (bug.expects_values()) problems.push_back(bug.problem);
  }
  check_all(problems, device);

  for (const ReportedBug& bug : bugs) {
    INFO(bug.url);
    if (bug.expects_values()) {
      const Tensor result = einsum(bug.problem.expression, bug.operands(device));
      CHECK(result.dtype() == bug.result_type());
      bug.check_values(result);
    } else if (bug.expects_error()) {
      CHECK_FALSE(refusal(bug, device).empty());
    } else {
      CHECK(std::ranges::any_of(tested_apart, [&](const std::string& url) { return bug.url.ends_with(url); }));
    }
  }
}

RICCI_CONFORMANCE_TEST("shape errors name their true cause", "[bugs]") {
  const std::string diagonal = refusal(reported_bug("numpy/issues/11221"), device);
  CHECK(diagonal.starts_with("operand 0 has no diagonal along 'b', which is 4 at axis 2 but 6 at axis 4"));

  const std::string rank = refusal(reported_bug("mlx/pull/2690"), device);
  CHECK(rank.starts_with("operand 0 has rank 0"));
  CHECK(rank.find("...i") != std::string::npos);
}

RICCI_CONFORMANCE_TEST("a requested result type is kept", "[bugs]") {
  const ReportedBug bug = reported_bug("numpy/issues/11060");
  const Tensor result = einsum(bug.problem.expression, bug.operands(device), {.dtype = DType::f64});
  CHECK(result.dtype() == DType::f64);
  bug.check_values(result);
}

RICCI_CONFORMANCE_TEST("the layouts that broke other libraries are right", "[bugs]") {
  Problem gaps = reported_bug("numpy/issues/5907").problem;
  gaps.output = parse_spec("f64[2,2]:[4,2]");

  Problem in_place = reported_bug("numpy/pull/11286").problem;
  in_place.overlap = {.input = 0};

  Problem column_major = reported_bug("numpy/issues/16415").problem;
  column_major.output = parse_spec("f64[2,2,3]:[1,2,4]");

  Problem transposed = reported_bug("pytorch/issues/46764").problem;
  for (Spec& input : transposed.inputs) input.strides = column_major_strides(input.shape);

  Problem zero_stride = reported_bug("gpu4pyscf/issues/614").problem;
  zero_stride.inputs[0].strides = {0, 1};

  Problem unaligned = reported_bug("CUDA.jl/issues/2407").problem;
  unaligned.inputs[1].alignment = 4;
  unaligned.output = parse_spec("f32[1,4]@8");

  const std::vector problems = {gaps, in_place, column_major, transposed, zero_stride, unaligned};
  for (const Specialize setting : specialize_settings) check_all(problems, device, {.one_shot = setting});
}

RICCI_CONFORMANCE_TEST("the cache keeps similar problems apart", "[bugs]") {
  const ReportedBug relabelled = reported_bug("cupy/issues/7812");
  einsum("ijkl,ik->jl", relabelled.operands(device));
  relabelled.check_values(einsum(relabelled.problem.expression, relabelled.operands(device)));

  const ReportedBug reused = reported_bug("cupy/issues/7318");
  const std::vector<Tensor> operands = reused.operands(device);
  const Tensor output = Tensor::empty(DType::f64, {2, 2, 2, 2}, device);
  einsum_into("lijk,im->ljkm", operands, output);
  einsum_into(reused.problem.expression, operands, output);
  reused.check_values(output);
}

RICCI_CONFORMANCE_TEST("f32 is not rounded to tf32 unasked", "[bugs]") {
  const Tensor z = Tensor::from_values<float>({0, 3.14F}, {2}, device);
  const Tensor identity = Tensor::from_values<float>({1, 0, 0, 1}, {2, 2}, device);
  const Tensor result = einsum(reported_bug("pytorch/issues/78275").problem.expression, z, identity, z);
  CHECK(std::abs(result.item<float>() - 3.14 * 3.14) < 1e-5);
}

RICCI_CONFORMANCE_TEST("one plan gives the same bits on every run", "[bugs]") {
  const Problem problem = reported_bug("pytorch/issues/80808").problem;
  const Plan plan = plan_for(problem, device);
  const auto run = [&] {
    const Tensor output = Tensor::empty(DType::f32, plan.outputs()[0].shape, device);
    const auto operand = [&](std::size_t i) { return Tensor::random<float>(problem.inputs[i].shape, device, i); };
    plan.run({operand(0), operand(1)}, {output});
    return output.to_vector<float>();
  };
  const std::vector<float> first = run();
  CHECK(run() == first);

  // Another shape is another plan, which is only promised to be as accurate.
  Problem shorter = problem;
  --shorter.inputs[1].shape[0];
  check_all(std::vector{problem, shorter}, device);
}

RICCI_CONFORMANCE_TEST("trivial problems need no launch, no extra step and no workspace", "[bugs]") {
  const Problem empty = reported_bug("pytorch/issues/37628").problem;  // It may skip, which no assertion can.
  CHECK(plan_for(empty, device).kernels().empty());
  CHECK(plan_for(reported_bug("opt_einsum/issues/172").problem, device).kernels().size() == 1);
  CHECK(plan_for(resized("MatX/issues/240", {{32, 10}, {32, 10}}), device).workspace_bytes() == 0);
}

RICCI_CONFORMANCE_TEST("the sizes that broke other planners are right", "[bugs]") {
  const std::vector problems = {resized("opt_einsum/issues/255", {{7, 7}, {500, 7}, {500, 7}}),
                                resized("opt_einsum/issues/118", {{30, 100, 2}, {30, 100, 2}})};
  check_all(problems, device);
}

RICCI_CONFORMANCE_TEST("orders of contraction avoid huge intermediates", "[bugs]") {
  // A few matrices, with packed copies and partial sums; the wrong order needs 500.
  const Shape square = {500, 500};
  const Plan chain = plan_for(resized("pytorch/issues/114943", {square, square, square, square}), device);
  CHECK(chain.workspace_bytes() <= sizeof(float) * 500 * 500 * 20);

  const Plan scaled = plan_for(reported_bug("opt_einsum/issues/254").problem, device);
  CHECK(scaled.workspace_bytes() < sizeof(float) << 24);

  // Two products of 2000 x 2000 x 50 and a few smaller ones are enough.
  const Plan network = plan_for(reported_bug("opt_einsum/issues/248").problem, device);
  CHECK(network.flops() < 1.5e9);
  CHECK(network.workspace_bytes() <= sizeof(double) * 2000 * 2000 * 4);
}

RICCI_CONFORMANCE_TEST("a plan keeps to a memory limit below every intermediate", "[bugs]") {
  const auto limited = [&](std::int64_t rows, std::int64_t width, std::size_t bytes) {
    const Problem problem = resized("cupy/issues/4834", {{rows, width}, {20, width, width}, {rows, width}});
    const Plan plan = compile(problem.expression, problem.inputs, {.device = device, .memory_limit = bytes});
    CHECK(plan.workspace_bytes() <= bytes);
    return std::pair(problem, plan);
  };
  limited(100'000, 100, std::size_t{200} << 20);

  const auto small = limited(300, 10, std::size_t{50} << 10);
  check(small.first, device, {.make_plan = [&](const Problem&, const Options&) { return small.second; }});
}

RICCI_CONFORMANCE_TEST("a chain may have more labels than the alphabet", "[bugs]") {
  const Spec matrix = reported_bug("discopy/issues/447").problem.inputs.at(0);
  constexpr std::int64_t length = 61;
  LabelLists chain;
  for (std::int64_t i = 0; i < length; ++i) chain.inputs.push_back({i, i + 1});
  const std::vector shears(length, tensor_of(matrix.dtype, matrix.shape, std::vector<Wide>{1, 1, 0, 1}, device));
  CHECK(values_of(einsum(chain, shears)) == std::vector<Wide>{1, length, 0, 1});
}

}  // namespace
}  // namespace ricci::test
