// The stencil family: filters and pools whose windows overlap.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <string>
#include <vector>

#include "compiler/lower_expression.hpp"
#include "runtime/cuda/driver/nvrtc.hpp"
#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/choose.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random.hpp"
#include "tests/support/random_filter.hpp"

namespace ricci::test {
namespace {

using cuda::Family;

constexpr const char* depthwise = "Y[n,y,x,c] = pad(X[n,y+r-1,x+s-1,c], 0) * W[c,r,s] where y < 9, x < 7";

void check_as_stencils(const std::vector<ProgramProblem>& problems) {
  check_programs(problems, cuda_device(), program_method_for({Family::stencil}));
}

TEST_CASE("the stencil family shares padded loads", "[cuda][sample][stencil]") {
  check_as_stencils(
      {{depthwise, "X=bf16[2,9,7,16] W=bf16[16,3,3]"},
       {"Y[c,y,x] = max[r,s](pad(X[c,2*y+r-1,2*x+s-1], -inf)) where y < 7, x < 8, r < 3, s < 3", "X=f16[3,14,16]"}});
}

TEST_CASE("the stencil family takes any term and any epilogue", "[cuda][stencil]") {
  check_as_stencils({
      {"Y[t,c] = relu(pad(X[t-k,c], 0) * W[k,c] + b[c]) + R[t,c]", "X=f32[21,8]@4 W=f32[5,8] b=f32[8] R=bf16[21,8]"},
      {"Y[y,x] += I[y+r,x+s] * W[r,s]", "I=c64[10,18] W=c64[3,3] Y=c64[8,16]"},
      {"y[i] = x[i+k] * w[k]", "x=f32[229] w=f32[130]"},
      {"y[i] = x[(i+k) % 50] * w[k] where i < 50", "x=f32[50] w=f32[5]"},
      {"y[i] = max[j where abs(i-j) <= 3](x[j]) where i < 45", "x=i8[45]"},
      {"y[i] = sum[k](abs(x[i+k] - x[i+2]) * k) where k < 5", "x=f64[40]"},
      {"y[i] = argmax[k](x[2*i+k]) where k < 5", "x=f32[41]"},
      {"y[i] = sum[k](pad(x[i+k-2] , 0)^2) / sum[k](pad(m[i+k-2], 0)) where i < 30, k < 5", "x=f32[30] m=f32[30]>0"},
      {"y[i] = x[40-i-k] * w[k] where i < 37", "x=f32[41] w=f32[5]"},
      {"O[f,y,x] = I[c,y+r,x+s] * W[f,c,r,s]", "I=f32[3,9,12] W=f32[2,3,3,3]"},
  });
}

TEST_CASE("threads share the long sums of the gradient of a filter's weights", "[cuda][stencil]") {
  check_programs(
      {{"D[c,r,s] = G[n,y,x,c] * pad(X[n,y+r-1,x+s-1,c], 0) where r < 3, s < 3", "X=bf16[3,9,20,4] G=bf16[3,9,20,4]"},
       {"d[k] += 2 * sum[t](g[t] * x[2*t+k])", "g=f64[300] x=f64[609] d=f64[11]"},
       {"m[k] = argmax[t](g[t] + x[t+k])", "g=i32[180] x=i32[186]"}},
      cuda_device(), program_method_for({Family::stencil, "", true}));
}

TEST_CASE("a pad of a stencil is a zero, whatever it is multiplied by", "[cuda][stencil]") {
  ProgramMethod method = program_method_for({Family::stencil});
  method.fill = [](const std::string& input, std::int64_t position) -> reference::Wide {
    if (position % 97 == 0) return input == "W" ? INFINITY : NAN;
    return static_cast<long double>(position % 5);
  };
  method.least_decided = 0.3;
  check_program({depthwise, "X=f32[2,9,7,8] W=f32[8,3,3]"}, cuda_device(), method);
}

TEST_CASE("a stencil may have a dynamic batch", "[cuda][stencil][dynamic]") {
  const ProgramProblem problem{depthwise, "X=f16[5,9,7,8] W=f16[8,3,3]"};
  const Device device = cuda_device();
  const CompileArguments typical = compile_arguments({depthwise, "X=f16[?2,9,7,8] W=f16[8,3,3]"});
  const Plan plan = program_method_for({Family::stencil}).make_plan(depthwise, typical.names, {.device = device});
  check_program(problem, device, {.make_plan = [&](const auto&...) { return Plan(plan); }});
}

TEST_CASE("random filters are right in random tiles", "[cuda][stencil][random]") {
  const Device device = cuda_device();
  std::vector<ProgramProblem> problems(emulated() ? 16 : 200);
  for (std::size_t i = 0; i < problems.size(); ++i) problems[i] = random_filter(8'000'000 + i, 1000);
  std::atomic<std::size_t> taken = 0;
  const auto make_plan = [&](const std::string& text, const std::vector<NamedSpec>& names, const Options& options) {
    Random random(text.size());
    const Chooser choose = [&](const ir::Kernel& kernel, const cuda::Settings& settings) {
      const auto choices = cuda::alternatives(kernel, settings, Family::stencil, 100);
      taken += choices.empty() ? 0 : 1;
      return choices.empty() ? cuda::generate(kernel, settings) : random.pick(choices);
    };
    return compile_with(choose, text, names, options);
  };
  check_programs(problems, device, {.make_plan = make_plan});
  CHECK(taken.load() == problems.size());
}

TEST_CASE("large filters go to the stencil family with no padded copy, and do not spill", "[codegen][nvrtc][stencil]") {
  const std::vector<ProgramProblem> problems = {
      {"Y[n,y,x,c] = pad(X[n,y+r-3,x+s-3,c], 0) * W[c,r,s] where y < 48, x < 64",
       "X=bf16[64,48,64,128] W=bf16[128,7,7]"},
      {"Y[n,c,y,x] = pad(X[n,c,2*y+r-2,2*x+s-2], 0) * W[c,r,s] where y < 28, x < 28",
       "X=f32[64,96,56,56] W=f32[96,5,5]"},
      {"Y[b,t,c] = pad(X[b,t-k,c], 0) * W[c,k] where t < 4000", "X=f16[16,4000,512] W=f16[512,31]"},
      {"D[c,r,s] = G[n,y,x,c] * pad(X[n,y+r-3,x+s-3,c], 0) where r < 7, s < 7",
       "X=bf16[128,48,64,128] G=bf16[128,48,64,128]"}};
  for (const char* target : {"sm_80", "sm_90a"}) {
    const cuda::Settings settings{.target = cuda::parse_target(target)};
    for (const ProgramProblem& problem : problems) {
      INFO(target << ": " << problem.text);
      const compiler::Lowered lowered =
          compiler::lower_expression(problem.text, parse(problem).request, cuda::cost_model(settings.target));
      REQUIRE(lowered.steps.size() == 1);
      const codegen::Implementation chosen = cuda::generate(lowered.steps.front().kernel, settings);
      CHECK(chosen.scratch_bytes < 20'000'000);
      const auto routine = std::ranges::find(chosen.routines, "stencil", &codegen::Routine::family);
      REQUIRE(routine != chosen.routines.end());
      const std::string log = cuda::compile_with_nvrtc(routine->source, target).log;
      INFO(log);
      CHECK(log.find(" 0 bytes stack frame, 0 bytes spill stores") != std::string::npos);
      CHECK(log.find("warning") == std::string::npos);
    }
  }
}

}  // namespace
}  // namespace ricci::test
