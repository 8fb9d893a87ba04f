// What the generator makes, looked at without running it.
#include "codegen/cuda/generate.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "compiler/pipeline.hpp"
#include "compiler/support/parallel.hpp"
#include "ricci/error.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "tests/support/catch.hpp"

namespace ricci::test {
namespace {

using cuda::Family;

ir::Kernel kernel_of(const char* expression, const std::vector<const char*>& inputs) {
  compiler::Request request;
  for (const char* input : inputs) request.inputs.push_back(parse_spec(input));
  const compiler::Lowered lowered =
      compiler::lower_expression(expression, request, [](DType) { return compiler::CostModel{}; });
  REQUIRE(lowered.steps.size() == 1);
  return lowered.steps.front().kernel;
}

cuda::Settings settings_for(const char* target) { return {.target = cuda::parse_target(target)}; }

bool holds(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

ir::Kernel large_product() { return kernel_of("mk,kn->mn", {"f32[3000,2000]", "f32[2000,1000]"}); }

struct Sample {
  Family family;
  ir::Kernel kernel;
};

/// A kernel of each kind that the cost model should give to each family on an H100.
std::vector<Sample> samples() {
  return {{Family::map, kernel_of("ij,j->ij", {"f32[9000,2000]", "f32[2000]"})},
          {Family::reduce, kernel_of("ij,j->i", {"bf16[500,80000]", "bf16[80000]"})},
          {Family::reduce, kernel_of("i,i->", {"c128[9000000]", "f64[9000000]"})},
          {Family::box, kernel_of("abcd->dbac", {"f32[50,60,70,80]"})},
          {Family::box, kernel_of("akb,kn->bna", {"f32[500,40,600]", "f32[40,16]"})},
          {Family::box, kernel_of("mk,kn->mn", {"f64[1000,1000]", "f64[1000,1000]"})},
          {Family::gemm, large_product()},
          {Family::gemm, kernel_of("kam,njk->ajnm", {"f32[701,31,99]", "f32[77,45,701]"})}};
}

}  // namespace

TEST_CASE("each family gets the kernels that it is for", "[codegen]") {
  const cuda::Settings settings = settings_for("sm_90a");
  for (const auto& [family, kernel] : samples()) {
    INFO(ir::to_string(kernel));
    CHECK(cuda::generate(kernel, settings).routines.back().source ==
          cuda::alternatives(kernel, settings, family, 1).front().routines.back().source);
  }
}

TEST_CASE("a family that declines says why", "[codegen]") {
  const std::vector<std::string> declined = cuda::generate(large_product(), settings_for("sm_80")).declined;
  CHECK(declined == std::vector<std::string>{"gemm: it needs wgmma, which only sm_90a has"});
}

TEST_CASE("no implementation passes the limit on scratch memory", "[codegen]") {
  cuda::Settings settings = settings_for("sm_90a");
  for (const std::int64_t limit : {0, 5000, 13'000'000}) {
    settings.scratch_limit = limit;
    for (const Sample& sample : samples()) CHECK(cuda::generate(sample.kernel, settings).scratch_bytes <= limit);
  }
}

TEST_CASE("every family compiles cleanly for every architecture", "[codegen]") {
  for (const char* target : {"sm_80", "sm_86", "sm_90a", "sm_100"}) {
    const cuda::Settings settings = settings_for(target);
    std::vector<codegen::Routine> routines;
    for (const Sample& sample : samples()) {
      std::ranges::move(cuda::generate(sample.kernel, settings).routines, std::back_inserter(routines));
    }
    std::vector<std::string> logs(routines.size());
    parallel_for(logs.size(),
                 [&](std::size_t i) { logs[i] = cuda::compile_with_nvrtc(routines[i].source, target).log; });
    for (std::size_t i = 0; i < logs.size(); ++i) {
      INFO(target << ": " << routines[i].schedule << "\n" << logs[i]);
      CHECK(routines[i].geometry.shared_bytes <= settings.target.shared_bytes);
      CHECK(holds(logs[i], " 0 bytes stack frame, 0 bytes spill stores"));
      CHECK_FALSE(holds(logs[i], "warning"));
      CHECK_FALSE(holds(logs[i], "Performance Loss"));  // Such as serialised wgmma, or an ignored setmaxnreg.
    }
  }
}

TEST_CASE("targets are parsed or refused", "[codegen]") {
  CHECK(cuda::parse_target("sm_90a").has_wgmma);
  CHECK_FALSE(cuda::parse_target("sm_90").has_wgmma);
  CHECK(cuda::parse_target("sm_120").shared_bytes == 99 * 1024);
  CHECK(cuda::target_name(9, 0) == "sm_90a");
  CHECK(cuda::target_name(8, 6) == "sm_86");
  CHECK_THROWS_WITH(cuda::parse_target("sm_75"), "target sm_75 is too old: Ricci needs sm_80 or later");
  for (const char* text : {"", "sm_", "sm_90 -G", "compute_90", "sm_90x", "sm_80a", "sm_90f"}) {
    CHECK_THROWS_AS(cuda::parse_target(text), Error);
  }
}

}  // namespace ricci::test
