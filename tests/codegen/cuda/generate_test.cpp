// What the generator makes, looked at without running it.
#include "codegen/cuda/generate.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "compiler/lower_expression.hpp"
#include "compiler/support/parallel.hpp"
#include "ricci/error.hpp"
#include "runtime/cuda/driver/nvrtc.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/random_program.hpp"

namespace ricci::test {
namespace {

using cuda::Family;

ir::Kernel kernel_of(const char* expression, const std::vector<const char*>& inputs) {
  compiler::Request request;
  for (const char* input : inputs) request.inputs.push_back(parse_spec(input));
  const compiler::Lowered lowered = compiler::lower_expression(expression, request, {});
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
          {Family::box, kernel_of("km,nk->mn", {"c128[1000,2000]", "c128[2000,1000]"})},
          {Family::box, kernel_of("akb,kn->bna", {"c64[300,40,400]", "c64[40,16]"})},
          {Family::box, kernel_of("akb,kn->bna", {"f16[501,41,603]", "f16[41,17]"})},
          {Family::gemm, large_product()},
          {Family::gemm, kernel_of("km,nk->nm", {"c64[900,3000]", "c64[1000,900]"})},
          {Family::gemm, kernel_of("km,kn->mn", {"f16[3001,4001]", "f16[3001,5001]"})},
          {Family::gemm, kernel_of("kam,njk->ajnm", {"f32[701,31,99]", "f32[77,45,701]"})}};
}

/// All that a program launches.
std::vector<codegen::Routine> routines_of(const ProgramProblem& problem, const char* target) {
  const cuda::Settings settings = settings_for(target);
  const compiler::Lowered lowered =
      compiler::lower_expression(problem.text, parse(problem).request, cuda::cost_model(settings.target));
  std::vector<codegen::Routine> routines;
  for (const compiler::Step& step : lowered.steps) {
    std::ranges::move(cuda::generate(step.kernel, settings).routines, std::back_inserter(routines));
  }
  return routines;
}

struct FusedSample {
  ProgramProblem problem;
  std::size_t launches;
  std::string schedule;  ///< Text that the schedule of one of them holds.
};

/// A program for each kind of fused kernel, with what the cost model should make of it on an H100.
std::vector<FusedSample> fused_samples() {
  return {{{"H[m,n] = gelu(X[m,k] * W[n,k] + b[n])", "X=bf16[6000,768] W=bf16[3072,768] b=bf16[3072]"}, 1, "on bf16"},
          {{"S[h,q,t] = Q[h,q,d] * K[h,t,d]; E[h,q,t] = exp(S[h,q,t] - max[u](S[h,q,u]));"
            "O[h,q,e] = E[h,q,t] * V[h,t,e] / sum[u](E[h,q,u])",
            "Q=bf16[40,1500,128] K=bf16[40,1500,128] V=bf16[40,1500,128]"},
           1,
           "wgmma in bf16, 1 sweep"},
          {{"S[h,q,t] = Q[h,q,d] * K[h,t,d]; O[h,q,e] = exp(S[h,q,t] - logsumexp[u](S[h,q,u])) * V[h,t,e]",
            "Q=f16[40,2048,256] K=f16[40,2048,256] V=f16[40,2048,256]"},
           1,
           "wgmma in f16, 1 sweep"},
          {{"S[h,q,t] = select(t <= q, Q[h,q,d] * K[h,t,d], -inf); E[h,q,t] = exp(S[h,q,t] - max[u](S[h,q,u]));"
            "O[h,q,e] = E[h,q,t] * V[h,t,e] / sum[u](E[h,q,u])",
            "Q=bf16[40,4096,64] K=bf16[40,4096,64] V=bf16[40,4096,64]"},
           1,
           "skips masked steps"},
          {{"S[h,q,t] = Q[h,q,d] * K[h,t,d]; E[h,q,t] = exp(S[h,q,t] - max[u](S[h,q,u]));"
            "O[h,q,e] = E[h,q,t] * V[h,t,e] / sum[u](E[h,q,u])",
            "Q=bf16[40,4,128] K=bf16[40,30000,128] V=bf16[40,30000,128]"},
           2,
           " parts"},
          {{"Y[m,n] = X[m,k] * W[k,n] + Z[m,j] * V[j,n]",
            "X=bf16[4096,2048] W=bf16[2048,3072] Z=bf16[4096,1024] V=bf16[1024,3072]"},
           1,
           "adds 1 more product"},
          {{"Y[m,n] = tanh(X[m,k] * W[n,k]) * (X[m,j] * V[n,j])", "X=f16[6000,2048] W=f16[3072,2048] V=f16[3072,2048]"},
           1,
           "with a sibling"},
          {{"Y[m,n] = X[m,k] * (bf16(W[n,k]) * s[n])", "X=bf16[32,8192] W=i8[20000,8192] s=bf16[20000]"},
           2,
           "widened in registers"},
          {{"Y[n,y,x,o] = pad(X[n,y+r-1,x+s-1,c], 0) * W[o,r,s,c] where y < 56, x < 56",
            "X=bf16[64,56,56,64] W=bf16[128,3,3,64]"},
           1,
           "with a guard"},
          {{"Y[m,n] = i32(X[m,k]) * i32(W[n,k])", "X=u8[5000,2048] W=i8[3000,2048]"}, 1, "wgmma on "},
          {{"Y[g,m,n] = X[g,m,k] * W[e[g],n,k]", "X=bf16[90,256,1024] W=bf16[16,2048,1024] e=i32[90]"}, 1, "gathers"},
          {{"Y[m,n] = tanh(X[m,k]) * W[n,k]", "X=f16[8000,4096] W=f16[6000,4096]"}, 5, "on scaled f16"},
          {{"L[i] = logsumexp[v](X[i,v])", "X=f32[4000,130000]"}, 1, "running peak"},
          {{"Y[i,j] = X[i,j] * rsqrt(mean[k](X[i,k]^2)) * g[j]", "X=f16[9000,5120] g=f16[5120]"}, 1, "held in"},
          {{"D[i,j] = max[k](abs(X[i,k] - Y[j,k]))", "X=f32[3000,99] Y=f32[2000,99]"}, 1, "plain terms"},
          {{"O[y,x] = I[y+r,x+s] * W[r,s]", "I=f32[3000,4000] W=f32[3,3]"}, 1, "a tile of"},
          {{"R[a,b] = tanh(X[a,b]) - X[b,a]", "X=f32[5000,5000]"}, 1, "no sum"},
          {{"e = sum[i,j]((A[i,k] * B[k,j])^2 / w[j])", "A=f64[9000,60] B=f64[60,7000] w=f64[7000]"},
           2,
           "epilogue reduction"},
          {{"c[i] = argmax[j](X[i,k] * Y[j,k])", "X=f32[90000,96] Y=f32[700,96]"}, 3, "epilogue reduction"}};
}

/// Consecutive products whose intermediates are large, but small for each position on some axes.
std::vector<ProgramProblem> chain_samples() {
  return {
      {"V[e,a,b,c] = U[e,i,j,k] * M[a,i] * M[b,j] * M[c,k]", "U=f64[90000,5,5,5] M=f64[7,5]"},
      {"V[e,a,b,c] += U[e,i,j,k] * M[a,i] * M[b,j] * M[c,k]", "U=f32[9001,12,12,12] M=f32[12,12] V=f32[9001,12,12,12]"},
      {"G[x,e,i] = J[x,r,e] * D[r,i,j] * u[e,j]", "J=f32[3,3,700001] D=f32[3,20,20] u=f32[700001,20]"},
      {"p[x] = real(A[x,a,b] * B[x,b,c] * conj(C[x,d,c]) * conj(D[x,a,d]))",
       "A=c64[500000,4,4] B=c64[500000,4,4] C=c64[500000,4,4] D=c64[500000,4,4]"},
      {"O[z,w,k] = X[z,u,i] * Y[z,v,j] * C[i,j,k] * W[u,v,w]",
       "X=f32[50000,16,3] Y=f32[50000,16,5] C=f32[3,5,7] W=f32[16,16,24]"},
      {"H[m,h] = relu(X[m,k] * U[h,k] + b[h]); Y[m,n] = H[m,h] * V[h,n]",
       "X=f32[900000,16] U=f32[64,16] b=f32[64] V=f32[64,8]"}};
}

/// What NVRTC and ptxas say of each routine.
std::vector<std::string> logs_of(const std::vector<codegen::Routine>& routines, const char* target) {
  std::vector<std::string> logs(routines.size());
  parallel_for(logs.size(), [&](std::size_t i) { logs[i] = cuda::compile_with_nvrtc(routines[i].source, target).log; });
  return logs;
}

void check_compiles_cleanly(const std::vector<codegen::Routine>& routines, const char* target) {
  const std::vector<std::string> logs = logs_of(routines, target);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    INFO(target << ": " << routines[i].schedule << "\n" << logs[i]);
    CHECK(routines[i].geometry.shared_bytes <= settings_for(target).target.shared_bytes);
    CHECK(holds(logs[i], " 0 bytes stack frame, 0 bytes spill stores"));
    CHECK_FALSE(holds(logs[i], "warning"));
    CHECK_FALSE(holds(logs[i], "Performance Loss"));  // Such as serialised wgmma, or an ignored setmaxnreg.
  }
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
  for (const char* reason :
       {"gemm: it needs wgmma, which only sm_90a has", "chain: its sum reads nothing that is worked out first",
        "relay: it needs products of 16-bit floats, and reductions along the same axes that read them"}) {
    CHECK(std::ranges::count(declined, reason) == 1);
  }
  CHECK(std::ranges::any_of(declined, [](const std::string& reason) { return reason.starts_with("map: "); }));
}

TEST_CASE("no implementation passes the limit on scratch memory", "[codegen]") {
  cuda::Settings settings = settings_for("sm_90a");
  for (const std::int64_t limit : {0, 5000, 13'000'000}) {
    settings.scratch_limit = limit;
    for (const Sample& sample : samples()) CHECK(cuda::generate(sample.kernel, settings).scratch_bytes <= limit);
  }
}

TEST_CASE("every family compiles cleanly for every architecture", "[codegen][nvrtc]") {
  for (const char* target : {"sm_80", "sm_86", "sm_90a", "sm_100"}) {
    const cuda::Settings settings = settings_for(target);
    std::vector<codegen::Routine> routines;
    for (const Sample& sample : samples()) {
      std::ranges::move(cuda::generate(sample.kernel, settings).routines, std::back_inserter(routines));
    }
    check_compiles_cleanly(routines, target);
  }
}

TEST_CASE("fused programs get the kernels that are made for them", "[codegen]") {
  for (const auto& [problem, launches, schedule] : fused_samples()) {
    INFO(problem.text);
    const std::vector<codegen::Routine> routines = routines_of(problem, "sm_90a");
    CHECK(routines.size() == launches);
    CHECK(std::ranges::any_of(routines, [&](const auto& each) { return holds(each.schedule, schedule); }));
  }
}

TEST_CASE("fused kernels compile cleanly", "[codegen][nvrtc]") {
  for (const char* target : {"sm_80", "sm_90a"}) {
    std::vector<codegen::Routine> routines;
    for (const FusedSample& sample : fused_samples()) {
      std::ranges::move(routines_of(sample.problem, target), std::back_inserter(routines));
    }
    check_compiles_cleanly(routines, target);
  }
}

TEST_CASE("chains are one launch, and compile cleanly", "[codegen][nvrtc][chain]") {
  for (const char* target : {"sm_80", "sm_90a"}) {
    std::vector<codegen::Routine> routines;
    for (const ProgramProblem& problem : chain_samples()) {
      INFO(target << ": " << problem.text);
      const std::vector<codegen::Routine> own = routines_of(problem, target);
      CHECK(own.size() == 1);
      CHECK(own.back().family == "chain");
      routines.push_back(own.back());
    }
    check_compiles_cleanly(routines, target);
  }
}

// The emulator builds kernels with another compiler.
TEST_CASE("NVRTC takes random programs without a warning", "[codegen][nvrtc]") {
  const char* rounds = std::getenv("RICCI_TEST_ROUNDS");
  std::vector<codegen::Routine> routines;
  for (std::uint64_t seed = 0; seed < 8 * (rounds == nullptr ? 1 : std::stoul(rounds)); ++seed) {
    for (const ProgramProblem& problem : {random_program(seed, 3000), random_fusable_program(seed, 4'000'000)}) {
      std::ranges::move(routines_of(problem, "sm_90a"), std::back_inserter(routines));
    }
  }
  for (const std::string& log : logs_of(routines, "sm_90a")) {
    INFO(log);
    CHECK_FALSE(holds(log, "warning"));
  }
}

// NVRTC before 12.9 rejects some other uses, and the tests may have a later one.
TEST_CASE("the kernel library casts bits in one function", "[codegen]") {
  std::string library;
  for (const cuda::DeviceHeader& header : cuda::device_headers()) library += header.text;
  CHECK(holds(library, "return __builtin_bit_cast(To, value);"));
  CHECK(library.find("__builtin_bit_cast") == library.rfind("__builtin_bit_cast"));
}

TEST_CASE("targets are parsed or refused", "[codegen]") {
  CHECK(cuda::parse_target("sm_90a").has_wgmma);
  CHECK_FALSE(cuda::parse_target("sm_90").has_wgmma);
  CHECK(cuda::parse_target("sm_120").shared_bytes == 99 * 1024);
  CHECK(cuda::parse_target("sm_86").f64_mma_flops_per_second == 0);
  CHECK(cuda::target_name(9, 0) == "sm_90a");
  CHECK(cuda::target_name(8, 6) == "sm_86");
  CHECK_THROWS_WITH(cuda::parse_target("sm_75"), "target sm_75 is too old: Ricci needs sm_80 or later");
  for (const char* text : {"", "sm_", "sm_90 -G", "compute_90", "sm_90x", "sm_80a", "sm_90f"}) {
    CHECK_THROWS_AS(cuda::parse_target(text), Error);
  }
}

}  // namespace ricci::test
