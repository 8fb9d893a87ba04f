// Nothing here depends on which candidate wins.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "codegen/cuda/generate.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/plan/stand_ins.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/check.hpp"
#include "tests/support/check_program.hpp"

namespace ricci::test {
namespace {

using Json = nlohmann::json;

Json steps_of(const Plan& plan) { return Json::parse(plan.explain(ReportFormat::json)).at("steps"); }

/// A sum that is long enough to be worth splitting, and yet quick on the emulator.
const Problem long_sum = {"ij,j->i", {{DType::f32, {4, 6000}}, {DType::f32, {6000}}}};

Plan tuned(const Problem& problem, Options options) {
  options.tune = true;
  return compile(problem.expression, problem.inputs, options);
}

TEST_CASE("tuning keeps the fastest of several candidates, and reports them all", "[runtime][cuda][tune]") {
  const Device device = cuda_device();
  check(long_sum, device, {.make_plan = tuned});

  const Plan plan = tuned(long_sum, {.device = device});
  const Json candidates = steps_of(plan).at(0).at("candidates");
  REQUIRE(candidates.size() > 1);
  const Json untuned = steps_of(compile(long_sum.expression, long_sum.inputs, {.device = device})).at(0);
  CHECK(untuned.at("candidates").empty());
  CHECK(candidates[0].at("predicted_seconds") == untuned.at("predicted_seconds"));

  const auto is_chosen = [](const Json& candidate) { return candidate.at("chosen").get<bool>(); };
  REQUIRE(std::ranges::count_if(candidates, is_chosen) == 1);
  const Json chosen = *std::ranges::find_if(candidates, is_chosen);
  const Json kernels = Json::parse(plan.explain(ReportFormat::json)).at("kernels");
  CHECK(chosen.at("schedule").get<std::string>().starts_with(kernels.at(0).at("schedule").get<std::string>()));
  for (const Json& candidate : candidates) {
    CHECK(candidate.at("measured_seconds") >= chosen.at("measured_seconds"));
    CHECK(candidate.at("measured_seconds").is_number());
    CHECK(mentions(plan.explain(), candidate.at("schedule").get<std::string>()));
  }
}

TEST_CASE("a tuned plan is cached apart from the untuned one", "[runtime][cuda][tune]") {
  const Device device = cuda_device();
  const auto untuned = [&] { return compile(long_sum.expression, long_sum.inputs, {.device = device}).explain(); };
  const std::string before = untuned();
  const std::string report = tuned(long_sum, {.device = device}).explain();
  CHECK(report != before);

  const std::uint64_t plans_built = cache_statistics().plans_built;
  for (int pass = 0; pass < 2; ++pass) {
    CHECK(tuned(long_sum, {.device = device}).explain() == report);
    CHECK(tuned(long_sum, {.target = device.target()}).explain() == report);
    CHECK(untuned() == before);
    runtime::forget_plans();
  }
  CHECK(cache_statistics().plans_built == plans_built);
}

TEST_CASE("tuning keeps to the memory limit", "[runtime][cuda][tune]") {
  const auto most_launches = [](const Plan& plan) {
    const Json candidates = steps_of(plan).at(0).at("candidates");
    std::ptrdiff_t most = 0;
    for (const Json& candidate : candidates) {
      most = std::max(most, 1 + std::ranges::count(candidate.at("schedule").get<std::string>(), '|'));
    }
    return most;
  };
  CHECK(most_launches(tuned(long_sum, {.device = cuda_device()})) > 1);
  const Plan plan = tuned(long_sum, {.device = cuda_device(), .memory_limit = 0});
  CHECK(most_launches(plan) == 1);
  CHECK(plan.workspace_bytes() == 0);
}

TEST_CASE("tuning needs a GPU of the target", "[runtime][cuda][tune]") {
  cuda_device();
  CHECK_REFUSED(tuned(long_sum, {.target = "sm_87"}), argument, "there is none here whose target is sm_87");
}

TEST_CASE("tuning changes nothing on the CPU", "[runtime][tune]") {
  const Plan plan = compile(long_sum.expression, long_sum.inputs, {.device = cpu_device()});
  CHECK(&tuned(long_sum, {.target = "cpu"}).kernels() == &plan.kernels());
}

TEST_CASE("tuning takes any layout, numbers and several steps", "[runtime][cuda][tune]") {
  const ProgramMethod method{.make_plan = [](const std::string& text, const auto& names, Options options) {
    options.tune = true;
    return compile(text, names, options);
  }};
  for (const ProgramProblem& problem : std::vector<ProgramProblem>{
           {"y[i] += z * A[i,j] * B[j,k] * x[k + n]", "y=c64[5] A=f32[5,7]:[-9,1] B=f16[7,3]:[0,2]@2 x=i8[5] z=2i n=2"},
           {"y[i] = A[i,j] * x[j]", "A=f32[3,0] x=f32[0]"},
           {"y[i] = x[i]", "x=f32[0]"}}) {
    check_program(problem, cuda_device(), method);
  }
}

TEST_CASE("tuning neither touches the caller's tensors nor raises or hides a gather's fault", "[runtime][cuda][tune]") {
  const Device device = cuda_device();
  const Tensor table = counting({3}, device);
  const Tensor sums = Tensor::zeros<float>({2}, device);
  // On the tuner's own integers, which are positive, this gather is out of range.
  const char* program = "m[i] = -n[i]; y[i] += E[m[i]]";
  const Tensor good = Tensor::from_values<int>({-2, -1}, {2}, device);
  run(program, {{"n", good}, {"E", table}, {"y", sums}}, {.tune = true});
  CHECK(sums.to_vector<float>() == Floats{2, 1});

  run(program, {{"n", Tensor::from_values<int>({0, 1}, {2}, device)}, {"E", table}, {"y", sums}});
  compile("i->", {table.spec()}, {.device = device, .tune = true});
  CHECK_REFUSED(synchronize(device), argument, "outside axis 0 of E");
}

TEST_CASE("tuning runs on floats between 0 and 1, and on positions that gathers can take", "[runtime][cuda][tune]") {
  const Device device = cuda_device();
  const Spec table{DType::f32, {40, 2000}};
  const Spec positions{DType::i16, {70000}};
  const runtime::Problem problem{.expression = "y[i] = E[n[i], n[i]] + pad(E[0, i], 0)",
                                 .signature = {.inputs = {"E", "n"}, .outputs = {"y"}},
                                 .target = device.target(),
                                 .inputs = {table, positions}};
  const runtime::StandIns stand_ins = runtime::make_stand_ins(runtime::make_draft(problem).recipe, device);
  CHECK(std::ranges::all_of(stand_ins.inputs[0].to_vector<float>(), [](float x) { return x > 0 && x < 1; }));
  const auto [least, most] = std::ranges::minmax(stand_ins.inputs[1].to_vector<std::int16_t>());
  CHECK(least == 1);
  CHECK(most == 39);
}

TEST_CASE("a shortlist starts with the model's choice, spans families, and repeats nothing", "[runtime][cuda][tune]") {
  const Spec left{DType::f32, {40000, 64}};
  const Spec right{DType::f32, {64, 64}};
  const runtime::Problem problem{.expression = "ij,jk->ik", .target = "sm_90a", .inputs = {left, right}};
  const ir::Kernel kernel = runtime::make_draft(problem).steps.at(0).kernel;
  const cuda::Settings settings{cuda::parse_target(problem.target)};
  const std::vector<codegen::Implementation> list = cuda::shortlist(kernel, settings, 5);
  REQUIRE(list.size() == 5);
  CHECK(list[0].routines.back().source == cuda::generate(kernel, settings).routines.back().source);

  std::set<std::string> families;
  std::set<std::string> sources;
  for (const codegen::Implementation& entry : list) {
    std::string source;
    for (const codegen::Routine& routine : entry.routines) source += routine.source;
    sources.insert(source);
    families.insert(entry.routines.back().family);
  }
  CHECK(families.size() > 1);
  CHECK(sources.size() == list.size());
}

}  // namespace
}  // namespace ricci::test
