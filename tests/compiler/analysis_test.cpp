#include "compiler/analysis/contraction.hpp"
#include "tests/compiler/lowering.hpp"
#include "tests/support/program_problem.hpp"

namespace ricci::test {
namespace {

compiler::Lowered lower_statements(const char* text, const char* names) {
  return lower(text, parse({text, names}).request);
}

struct Analysed {
  ir::Dag dag;
  std::optional<ir::Contraction> contraction;
};

Analysed analyse(const compiler::Lowered& lowered) {
  REQUIRE(lowered.steps.size() == 1);
  ir::Dag dag = dag_of(lowered.steps.front().kernel);
  std::optional<ir::Contraction> contraction = as_contraction(dag, 0);
  return {std::move(dag), std::move(contraction)};
}

}  // namespace

TEST_CASE("equal expressions are one node, and each node is a tree again", "[compiler]") {
  const ir::Kernel kernel =
      lower_statements("y[i] = exp(x[i]) * exp(x[i]) + exp(x[i])", "x=f32[100]").steps.at(0).kernel;
  const ir::Dag dag = dag_of(kernel);
  CHECK(dag.nodes.size() == 4);
  CHECK(flops(dag) == 100 * (flops(ir::Function::exp, DType::f32) + 2));
  CHECK(to_scalar(dag, dag.stored.front()) == kernel.stores.front().value);
}

TEST_CASE("fusing attention adds nothing to its count of work", "[compiler]") {
  const char* text =
      "S[b,q,t] = Q[b,q,d] * K[b,t,d]; E[b,q,t] = exp(S[b,q,t] - max[u](S[b,q,u]));"
      "O[b,q,e] = E[b,q,t] * V[b,t,e] / sum[u](E[b,q,u])";
  const compiler::Request request =
      parse({text, "Q=bf16[32,2048,128] K=bf16[32,2048,128] V=bf16[32,2048,128]"}).request;
  const compiler::Lowered fused = lower(text, request);
  double apart = 0;
  for (const compiler::Step& step : lower_expression(text, request, without_chains()).steps) {
    apart += flops(step.kernel);
  }
  REQUIRE(fused.steps.size() == 1);
  CHECK(flops(fused.steps.front().kernel) == Approx(apart).epsilon(0.02));
  CHECK(apart == Approx(4.0 * 32 * 2048 * 2048 * 128).epsilon(0.04));
}

TEST_CASE("a contraction has its batch, M, N and K, and its factors' own types", "[compiler]") {
  const auto [dag, contraction] = analyse(lower("bmk,bnk->bmn", "bf16[2,30,70] f32[2,50,70]"));
  REQUIRE(contraction);
  CHECK(dag.positions(contraction->batch) == 2);
  CHECK(dag.positions(contraction->m) == 30);
  CHECK(dag.positions(contraction->n) == 50);
  CHECK(dag.positions(contraction->k) == 70);
  CHECK(contraction->a.narrow_type == DType::bf16);
  CHECK(contraction->b.narrow_type == DType::f32);
  CHECK(contraction->is_bilinear);
  CHECK(contraction->has_reuse());
}

TEST_CASE("a contraction may have another semiring or no reuse, but has two factors", "[compiler]") {
  const auto of = [](const char* text) {
    return analyse(lower_statements(text, "A=f32[90,90] B=f32[90,90]")).contraction;
  };
  CHECK_FALSE(of("C[i,j] = min[k](2 * abs(A[i,k] - B[k,j]))").value().is_bilinear);
  CHECK_FALSE(of("y[i] = A[i,k] * B[i,k]").value().has_reuse());
  CHECK_FALSE(of("C[i,j] = max[k](abs(A[i,k] + B[k,j]) * A[j,k])"));
}

TEST_CASE("a sum of products is bilinear in its two sides, though no terms share one", "[compiler]") {
  const auto [dag, contraction] = analyse(lower_statements("y[i] = exp(A[i,k]) * x[k]", "A=f32[90,90] x=f32[90]"));
  CHECK_FALSE(contraction.value().is_bilinear);
  CHECK(as_bilinear(dag, 0).value().is_bilinear);
}

}  // namespace ricci::test
