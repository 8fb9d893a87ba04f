// The relay family on small problems, of which fusion is made to join the steps. Only large products are rounded
// unasked, so these either count as large, or round their weights by a cast.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_contraction.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

using reference::Rounding;

constexpr std::array engines = {"mma.sync", "wgmma"};

void check_relays(const std::vector<ProgramProblem>& problems, const std::string& schedule = "",
                  Rounding rounding = Rounding::none, bool splits = false) {
  INFO(schedule);
  const Path path = {.family = cuda::Family::relay, .schedule = schedule, .splits_sum = splits, .rounding = rounding};
  const std::optional<Device> device = device_for(path);
  if (!device) skip("this device cannot run " + to_string(path));
  check_programs(problems, *device, program_method_for(path));
}

/// Attention with these scores, in which {} stands for the first product.
std::string attending(const char* scores) {
  return "S[b,q,t] = " + fmt::format(fmt::runtime(scores), "Q[b,q,d] * K[b,t,d] / 8") +
         "; E[b,q,t] = exp(S[b,q,t] - max[u](S[b,q,u])); O[b,q,e] = E[b,q,t] * V[b,t,e] / sum[u](E[b,q,u])";
}

constexpr const char* attention =
    "S[b,q,t] = Q[b,q,d] * K[b,t,d] / 8; E[b,q,t] = exp(S[b,q,t] - max[u](S[b,q,u]));"
    "O[b,q,e] = bf16(E[b,q,t]) * V[b,t,e] / sum[u](E[b,q,u])";

}  // namespace

TEST_CASE("attention is right with every tile", "[cuda][relay]") {
  for (const char* schedule : {"tile 64x32, 128 threads, 2 stages", "tile 256x32, 256 threads, 3 stages"}) {
    check_relays({{attention, "Q=bf16[2,70,16] K=bf16[2,130,16] V=bf16[2,130,8]"}}, schedule);
  }
  for (const char* schedule : {"mma.sync in bf16, 1 sweep with a running peak, tile 128x64, 128 threads, 3 stages",
                               "wgmma in bf16, 1 sweep with a running peak, tile 128x96, overlapping steps of 128",
                               "wgmma in bf16, 1 sweep with a running peak, tile 192x32, steps of 64",
                               "wgmma in bf16, 1 sweep with a running peak, tile 256x64, overlapping steps of 64"}) {
    check_relays({{attending("{}"), "Q=bf16[1,66,8] K=bf16[1,140,8] V=bf16[1,140,66]"}}, schedule,
                 Rounding::of_factors);
  }
  check_relays({{attention, "Q=bf16[1,9,72] K=bf16[1,100,72] V=bf16[1,100,160]"}},
               "wgmma in bf16, 2 sweeps with a running peak, tile 128x160, overlapping steps of 32");
}

TEST_CASE("a running peak serves each spelling of a softmax", "[cuda][relay]") {
  const std::string scores = "S[q,t] = Q[q,d] * K[t,d]; ";
  check_relays({{scores + "O[q,e] = exp(S[q,t] - logsumexp[u](S[q,u])) * V[t,e]",
                 "Q=f16[20,16] K=f16[150,16] V=f16[150,8] O=f32[20,8]"},
                {scores + "E[q,t] = exp2((min[u](S[q,u]) - S[q,t]) / 2); O[q,e] = (E[q,t] / sum[u](E[q,u])) * V[t,e]",
                 "Q=bf16[20,16] K=bf16[70,16] V=bf16[70,8] O=f32[20,8]"},
                {scores + "L[q] = logsumexp[u](S[q,u])", "Q=bf16[20,16] K=bf16[150,16] L=f32[20]"}},
               "1 sweep with a running peak", Rounding::of_factors);
}

TEST_CASE("steps that a mask rules out are skipped, and rows that it leaves empty are NaN", "[cuda][relay]") {
  const std::string engine = GENERATE(from_range(engines));
  const std::string factors = "Q=bf16[1,270,9] K=bf16[1,400,9] V=bf16[1,400,2] ";
  check_relays(
      {{attending("select(t <= q - 128, {}, -inf)"), factors},
       {attending("{} + bf16(select(abs(t - 2 * q) > 150 || t >= 3 * n[b] + 500, -inf, 0))"), factors + "n=i64[1]<50"}},
      engine + " in bf16, 1 sweep with a running peak, skips masked steps", Rounding::of_factors);
}

TEST_CASE("a running peak passes on infinities and NaNs", "[cuda][relay]") {
  ProgramMethod method =
      program_method_for({.family = cuda::Family::relay, .schedule = "running peak", .rounding = Rounding::of_factors});
  method.fill = [](const std::string& input, std::int64_t position) -> reference::Wide {
    const std::int64_t t = position % 200;
    const std::array<long double, 6> biases = {t < 150 ? -HUGE_VALL : -1e4L, -HUGE_VALL,
                                               t == 170 ? HUGE_VALL : 0,     t == 9 ? std::nanl("") : 0,
                                               t == 140 ? 3e38L : -3e38L,    static_cast<long double>(t)};
    return input == "B" ? biases.at(position / 200 % biases.size()) : std::sin(static_cast<long double>(position));
  };
  method.least_decided = 0.3;
  check_program({attending("{} + B[q,t]") + "; L[b,q] = logsumexp[u](S[b,q,u])",
                 "Q=bf16[1,12,16] K=bf16[1,200,16] V=bf16[1,200,8] B=bf16[12,200] O L"},
                cuda_device(), method);
}

TEST_CASE("a long sweep of few rows is cut into parts", "[cuda][relay]") {
  const std::string engine = GENERATE(from_range(engines));
  check_relays({{attending("select(t > 600 + q, {}, -inf)"), "Q=f16[1,9,16] K=f16[1,1100,16] V=f16[1,1100,8]"}}, engine,
               Rounding::of_factors, true);
}

TEST_CASE("the gradients of attention are right", "[cuda][relay]") {
  const std::string engine = GENERATE(from_range(engines));
  const std::string gradients = "; dQ, dK, dV = grad[Q, K, V](O, G)";
  const std::string names = "Q=bf16[1,70,16] K=bf16[1,90,16] V=bf16[1,90,16] G=bf16[1,70,16] dQ dK dV";
  check_relays({{attending("{}") + gradients, names}, {attending("select(t <= q, tanh({}), -inf)") + gradients, names}},
               engine, Rounding::of_factors);
}

TEST_CASE("factors and weights in f16 keep their range", "[cuda][relay]") {
  const std::string engine = GENERATE(from_range(engines));
  const std::string factors = "Q=f16[1,20,16] K=f16[1,150,16] V=f16[1,150,8] ";
  // Each row has a scale of its own, and its weights first grow and then shrink.
  check_relays(
      {{"R[b,q,d] = Q[b,q,d] * exp2(f16(q) - 14) * 1e-9; S[b,q,t] = R[b,q,d] * K[b,t,d];"
        "P[b,q,t] = abs(S[b,q,t]) * exp2(8 - f16(abs(t - 90)) / 4) * 1e20;"
        "W[b,t,e] = sin(V[b,t,e]) * 1e7; O[b,q,e] = P[b,q,t] * W[b,t,e]",
        factors + "O=f32[1,20,8]"},
       {"S[b,q,t] = Q[b,q,d] * K[b,t,d] + f16(t) / 4; P[b,q,t] = exp(S[b,q,t] - max[u](S[b,q,u])) * S[b,q,t] * 1e6;"
        "O[b,q,e] = P[b,q,t] * V[b,t,e]",
        factors + "O=f32[1,20,8]"},
       {attending("select(t <= q + 99, {}, -inf)") + "; dQ, dK, dV = grad[Q, K, V](O, G)",
        factors + "G=f16[1,20,8] dQ dK dV"}},
      engine + " in f16", Rounding::of_factors);
}

TEST_CASE("a filter is a mask in a relay, and what it leaves out may be NaN", "[cuda][relay]") {
  ProgramMethod method = program_method_for({.family = cuda::Family::relay,
                                             .schedule = "1 sweep with a running peak, skips masked steps",
                                             .rounding = Rounding::of_factors});
  method.fill = [](const std::string& input, std::int64_t position) -> reference::Wide {
    const bool is_spoilt = (input == "V" && position == 8 * 30 + 3) || (input == "K" && position == 16 * 135);
    return input == "n" ? 100 : is_spoilt ? std::nanl("") : std::sin(static_cast<long double>(position));
  };
  method.least_decided = 0.3;
  for (const char* filter : {"t < q - 2", "abs(t - q) < 20", "t < n[0]"}) {
    check_program({fmt::format("S[q,t] = Q[q,d] * K[t,d] / 4; m[q] = logsumexp[t where {0}](S[q,t]);"
                               "O[q,e] = sum[t where {0}](exp(S[q,t] - m[q]) * V[t,e])",
                               filter),
                   "Q=bf16[140,16] K=bf16[140,16] V=bf16[140,8] O" + std::string(filter[4] == 'n' ? " n=i64[1]" : "")},
                  cuda_device(), method);
  }
}

TEST_CASE("a relay takes any extents and views", "[cuda][relay]") {
  const std::string engine = GENERATE(from_range(engines));
  check_relays(
      {{attention, "Q=bf16[3,17,9] K=bf16[3,61,9] V=bf16[3,61,7]"},
       {attention, "Q=bf16[2,20,24]:[1,2,40] K=bf16[2,66,24]:[24,-48,1] V=bf16[2,66,10]@2 O=f32[2,20,10]:[1,2,40]"},
       {"S[g,r,q,s,t] = Q[q,g,r,c,d] * K[s,t,g,d,c]; O[q,g,r,e,f] = f16(tanh(S[g,r,q,s,t])) * V[s,t,g,f,e]",
        "Q=f16[7,2,3,12,6] K=f16[5,14,2,6,12] V=f16[5,14,2,6,6]"}},
      engine);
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
  const std::vector<ProgramProblem> problems = {
      {"O[q,e] = bf16(tanh(A[q,t])) * V[t,e] + Q[q,d] * w[d]", "A=f32[40,72] V=bf16[72,24] Q=bf16[40,6] w=bf16[6]"},
      {"O[q,e] = bf16(tanh(A[q,t] + Q[q,d] * w[d])) * V[t,e]", "A=f32[40,72] V=bf16[72,24] Q=bf16[40,6] w=bf16[6]"},
      {"S[q,t] = X[q,d] * X[t,d]; O[q,e] = bf16(tanh(S[q,t])) * X[t,e]", "X=bf16[56,56]"},
      {"S[q,t] = Q[q,d] * k[t + d]; O[q,e] = bf16(tanh(S[q,t])) * V[t,e]", "Q=bf16[24,50] k=bf16[105] V=bf16[56,8]"},
      {scores + "O[q,e] = bf16(tanh(S[q,t])) * v[t] + c[e]", factors + "v=bf16[56] c=f32[10]"},
      {scores + "O[q,e] = bf16(tanh(S[q,t])) * V[q,t,e]", factors + "V=bf16[24,56,4]"},
      {scores + "O[q,e] = bf16(tanh(S[q,t] + c[e])) * V[t,e]", factors + "V=bf16[56,4] c=f32[4]"},
      {scores + "O[q,e] = bf16(S[q,t] - max[r](S[r,t])) * V[t,e]", factors + "V=bf16[56,4]"},
      {scores + "O[q,e] = bf16(tanh(S[q,t])) * V[t,e] * any[u](S[q,u] > 20.5)", factors + "V=bf16[56,4]"}};
  check_programs(problems, cuda_device(), program_method_for({cuda::Family::relay}, Otherwise::take_any));
}

TEST_CASE("relays of random sizes are right", "[cuda][relay][random]") {
  std::vector<ProgramProblem> problems(emulated() ? 4 : 32);
  for (std::uint64_t seed = 0; seed < problems.size(); ++seed) problems[seed] = random_relay(seed, 8000);
  ProgramMethod method =
      program_method_for({.family = cuda::Family::relay, .rounding = Rounding::of_factors}, Otherwise::take_any);
  method.least_decided = 0;
  check_programs(problems, cuda_device(), method);
}

}  // namespace ricci::test
