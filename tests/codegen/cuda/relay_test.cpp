// The relay family on small problems. A memory limit of 0 makes fusion join their steps. Only large products are
// rounded unasked, so these round their weights by a cast.
#include <string>
#include <vector>

#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_contraction.hpp"

namespace ricci::test {
namespace {

void check_relays(std::vector<ProgramProblem> problems, const std::string& schedule = "") {
  INFO(schedule);
  for (ProgramProblem& problem : problems) problem.memory_limit = 0;
  check_programs(problems, cuda_device(), program_method_for({cuda::Family::relay, schedule}));
}

constexpr const char* attention =
    "S[b,q,t] = Q[b,q,d] * K[b,t,d] / 8; E[b,q,t] = exp(S[b,q,t] - max[u](S[b,q,u]));"
    "O[b,q,e] = bf16(E[b,q,t]) * V[b,t,e] / sum[u](E[b,q,u])";

}  // namespace

TEST_CASE("attention is right with every tile", "[cuda][relay]") {
  for (const char* schedule : {"2 sweeps, tile 64x32, 128 threads, 2 stages", "tile 128x64, 128 threads, 3 stages",
                               "tile 128x64, 256 threads, 2 stages", "tile 256x32, 256 threads, 3 stages"}) {
    check_relays({{attention, "Q=bf16[2,70,32] K=bf16[2,200,32] V=bf16[2,200,40]"}}, schedule);
  }
}

TEST_CASE("a relay takes any extents and views", "[cuda][relay]") {
  check_relays(
      {{attention, "Q=bf16[3,17,9] K=bf16[3,61,9] V=bf16[3,61,7]"},
       {attention, "Q=bf16[2,20,24]:[1,2,40] K=bf16[2,66,24]:[24,-48,1] V=bf16[2,66,10]@2 O=f32[2,20,10]:[1,2,40]"},
       {"S[g,r,q,s,t] = Q[q,g,r,c,d] * K[s,t,g,d,c]; O[q,g,r,e,f] = f16(tanh(S[g,r,q,s,t])) * V[s,t,g,f,e]",
        "Q=f16[7,2,3,12,6] K=f16[5,14,2,6,12] V=f16[5,14,2,6,6]"}});
}

TEST_CASE("a relay takes axes of equal extents", "[cuda][relay]") {
  check_relays({{attention, "Q=bf16[2,40,32] K=bf16[2,70,32] V=bf16[2,70,32]"},
                {"S[q,t] = Q[q,d] * K[t,d]; O[q,e] = f16(S[q,t] - min[u](S[q,u])) * V[t,e] - max[u](abs(S[q,u]))",
                 "Q=f16[22,14] K=f16[62,14] V=f16[62,62]"}});
}

TEST_CASE("a relay takes work before, between and after its products", "[cuda][sample][relay]") {
  const std::string factors = "Q=bf16[40,16] K=bf16[72,16] V=bf16[72,24] ";
  check_relays(
      {{"S[q,t] = select(t <= q + 32, s * Q[q,d] * K[t,d] + B[q,t], -inf); L[q] = logsumexp[u](S[q,u]);"
        "O[q,e] = bf16(exp(S[q,t] - L[q])) * V[t,e]",
        factors + "B=f32[40,72] s=0.25"},
       {"H[q,t] = relu(Q[q,d] * K[t,d] + b[t]); O[q,e] += bf16(H[q,t]) * V[t,e] * e",
        factors + "b=bf16[72] O=f32[40,24]"},
       {"S[q,t] = Q[q,d] * K[t,d]; O[q,e] = bf16(S[q,t] - min[u](S[q,u])) * V[t,e] + max[u](S[q,u] * w[ids[u]])",
        factors + "w=f64[6] ids=i64[72]<6"}});
}

TEST_CASE("programs that are nearly relays are declined or right", "[cuda][relay]") {
  const std::string scores = "S[q,t] = Q[q,d] * K[t,d]; ";
  const std::string factors = "Q=bf16[24,50] K=bf16[56,50] ";
  std::vector<ProgramProblem> problems = {
      {"O[q,e] = bf16(tanh(A[q,t])) * V[t,e] + Q[q,d] * w[d]", "A=f32[40,72] V=bf16[72,24] Q=bf16[40,6] w=bf16[6]"},
      {"O[q,e] = bf16(tanh(A[q,t] + Q[q,d] * w[d])) * V[t,e]", "A=f32[40,72] V=bf16[72,24] Q=bf16[40,6] w=bf16[6]"},
      {"S[q,t] = X[q,d] * X[t,d]; O[q,e] = bf16(tanh(S[q,t])) * X[t,e]", "X=bf16[56,56]"},
      {"S[q,t] = Q[q,d] * k[t + d]; O[q,e] = bf16(tanh(S[q,t])) * V[t,e]", "Q=bf16[24,50] k=bf16[105] V=bf16[56,8]"},
      {scores + "O[q,e] = bf16(tanh(S[q,t])) * v[t] + c[e]", factors + "v=bf16[56] c=f32[10]"},
      {scores + "O[q,e] = bf16(tanh(S[q,t])) * V[q,t,e]", factors + "V=bf16[24,56,4]"},
      {scores + "O[q,e] = bf16(tanh(S[q,t] + c[e])) * V[t,e]", factors + "V=bf16[56,4] c=f32[4]"},
      {scores + "O[q,e] = bf16(S[q,t] - max[r](S[r,t])) * V[t,e]", factors + "V=bf16[56,4]"},
      {scores + "O[q,e] = bf16(tanh(S[q,t])) * V[t,e] * any[u](S[q,u] > 20.5)", factors + "V=bf16[56,4]"}};
  for (ProgramProblem& problem : problems) problem.memory_limit = 0;
  check_programs(problems, cuda_device(), program_method_for({cuda::Family::relay}, Otherwise::take_any));
}

TEST_CASE("relays of random sizes are right", "[cuda][relay][random]") {
  std::vector<ProgramProblem> problems(emulated() ? 4 : 32);
  for (std::uint64_t seed = 0; seed < problems.size(); ++seed) problems[seed] = random_relay(seed, 8000);
  check_relays(problems);
}

}  // namespace ricci::test
