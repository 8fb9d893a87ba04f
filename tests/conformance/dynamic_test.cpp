// Plans with dynamic extents against the reference. $RICCI_TEST_ROUNDS=N runs N times as many random problems.
#include "tests/support/dynamic.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "tests/conformance/conformance.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/random_program.hpp"

namespace ricci::test {
namespace {

std::size_t count_for(Device device, std::size_t emulator, std::size_t hardware) {
  const char* rounds = std::getenv("RICCI_TEST_ROUNDS");
  return (is_emulated(device) ? emulator : hardware) * (rounds == nullptr ? 1 : std::stoul(rounds));
}

RICCI_CONFORMANCE_TEST("random einsums match the reference with dynamic extents", "[random][dynamic]") {
  const std::size_t count = count_for(device, 16, 100);
  std::atomic<std::size_t> served = 0;
  check_all(random_problems(7'000'000, static_cast<int>(count), {.size = 20'000}), device,
            with_dynamic_extents(served));
  CHECK(2 * served >= count);
}

RICCI_CONFORMANCE_TEST("random programs match the reference with dynamic extents", "[random][dynamic]") {
  std::vector<ProgramProblem> problems(count_for(device, 16, 120));
  for (std::size_t index = 0; index < problems.size(); ++index) {
    problems[index] = index % 2 == 0 ? random_program(8'000'000 + index, 600) : random_fusable_program(index / 2, 4000);
  }
  std::atomic<std::size_t> served = 0;
  check_programs(problems, device, with_dynamic_extents(served, ProgramMethod{.least_decided = 0}));
  CHECK(3 * served >= problems.size());
}

/// One plan, for the specs that `names` gives with `?` in each place, runs with each of the extents there.
void check_extents(Device device, const char* text, const char* names, std::initializer_list<int> extents) {
  std::vector<NamedSpec> specs;
  for (const NamedTensor& tensor : parse({text, fmt::format(fmt::runtime(names), 999)}).tensors) {
    if (!tensor.has_spec) continue;
    std::string spelt = to_string(tensor.spec);
    for (auto at = spelt.find("999"); at != std::string::npos; at = spelt.find("999")) spelt.replace(at, 3, "?40");
    specs.emplace_back(tensor.name, parse_spec(spelt));
  }
  const Plan plan = compile(text, specs, {.device = device});
  for (const int extent : extents) {
    check_program({text, fmt::format(fmt::runtime(names), extent)}, device,
                  {.make_plan = [&](const auto&...) { return Plan(plan); }});
  }
}

RICCI_CONFORMANCE_TEST("one plan of statements serves every extent", "[dynamic]") {
  check_extents(device, "E[i,j] = exp(X[i,j] - max[k](X[i,k])); P[i,j] = E[i,j] / sum[k](E[i,k])", "X=f32[{0},{0}]",
                {1, 7, 40, 150});
  check_extents(device, "Y[i,j] = X[i,j] * rsqrt(mean[k](X[i,k]^2) + 1)", "X=f32[3,{0}]", {1, 33, 3000});
  check_extents(device, "m[j] = argmax[i](X[i,j])", "X=f32[{0},5]", {1, 300});
  check_extents(device, "D[b,i] = A[b,i+1] - A[b,i] + A[1,0]", "A=f32[2,{0}]", {2, 41, 100});
  check_extents(device, "D[i,j] = A[i,j] - pad(A[i-1,j+1], 7)", "A=i32[{0},{0}]", {1, 2, 45});
  check_extents(device, "L[i,j] = select(i < 50, A[i,j], A[j,i]) + A[i,i]", "A=i16[{0},{0}]", {3, 60});
  check_extents(device, "O[f,y] = pad(I[c,y+r-1], 0) * W[f,c,r]", "I=f32[9,{0}] W=f32[12,9,3] O=f32[12,{0}]", {1, 77});
  check_extents(device, "O[f,y] = I[c,y+r] * W[f,c,r]", "I=f32[9,{0}] W=f32[12,9,3]", {3, 77});
  check_extents(device, "X[t,d] = pad(E[ids[t],d], -1)", "E=f32[{0},{0}] ids=i32[{0}]<12", {5, 19});
  check_extents(device, "I[i,j] = i == j", "I=f32[{0},{0}]", {1, 70});
  check_extents(device, "C[i,j] += A[i,k] * C[k,j]", "C=f64[{0},{0}] A=f64[{0},{0}]", {1, 35});
}

RICCI_CONFORMANCE_TEST("a dynamic size is a value, a bound, an end and a period", "[dynamic]") {
  check_extents(device, "y[i] = x[i] / size(x,0) + 2^-size(x,0) + x[size(x,0) - 1]", "x=f32[{0}]", {1, 7, 150});
  check_extents(device, "R[i,j] = A[size(A,0) - 1 - i, size(A,1) - 2 - j]", "A=f32[{0},{0}]", {2, 45});
  check_extents(device, "y[i] = x[(i + 1) % size(x,0)] - x[(i + size(x,0) - 3) % size(x,0)] * x[i]", "x=i32[{0}]",
                {1, 2, 70});
  check_extents(device, "y[i] = pad(x[size(x,0) + 1 - i], 9) + i where i < size(x,0) + 4", "x=i32[{0}]", {1, 70});
  check_extents(device, "y[i] = x[i + 1] where i < size(x,0) - 3", "x=f32[{0}]", {4, 70});
}

RICCI_CONFORMANCE_TEST("a dynamic plan slices its output to meet a memory limit", "[dynamic]") {
  constexpr std::size_t limit = 2048;
  const auto check_with = [&](const char* text, const std::vector<const char*>& specs, const char* typical) {
    const auto problem_at = [&](const auto& extent) {
      Problem problem{text};
      for (const char* spec : specs) problem.inputs.push_back(parse_spec(fmt::format(fmt::runtime(spec), extent)));
      return problem;
    };
    const Plan plan = compile(text, problem_at(typical).inputs, {.device = device, .memory_limit = limit});
    CHECK(plan.workspace_bytes() <= limit);
    for (const int extent : {2, 38, 70}) {
      CHECK(plan.workspace_bytes_for(problem_at(extent).inputs) <= limit);
      check(problem_at(extent), device, {.make_plan = [&](const auto&...) { return Plan(plan); }});
    }
  };
  check_with("ij,jk,kl->il", {"f32[{0},{0}]", "f32[{0},{0}]", "f32[{0},{0}]"}, "?8");
  check_with("ij,jk,kl->li", {"f64[{0},9]", "f64[9,9]", "f64[9,{0}]"}, "?400%2");
  check_with("bbj,ajk,kab->ba", {"c64[{0},{0},5]", "f32[{0},5,4]", "f32[4,{0},{0}]"}, "?100");
}

}  // namespace
}  // namespace ricci::test
