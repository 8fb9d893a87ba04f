// Which steps fusion joins into chains, and what that does to the order and the workspace.
#include <utility>
#include <vector>

#include "tests/compiler/lowering.hpp"

namespace ricci::test {
namespace {

using compiler::Lowered;

double total_flops(const Lowered& lowered) {
  double total = 0;
  for (const compiler::Step& step : lowered.steps) total += flops(step.kernel);
  return total;
}

TEST_CASE("intermediates that fit on chip for a tile are never stored", "[compiler][chain]") {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"eijk,ai,bj,ck->eabc", "f32[50000,6,6,6] f32[8,6] f32[8,6] f32[8,6]"},
      {"xre,rij,ej->xei", "f64[2,2,900000] f64[2,15,15] f64[900000,15]"},
      {"xab,xbc,xdc,xad->x", "c64[3000000,2,2] c64[3000000,2,2] c64[3000000,2,2] c64[3000000,2,2]"},
      {"zui,zvj,ijk,uvw->zwk", "f32[40000,16,3] f32[40000,16,3] f32[3,3,5] f32[16,16,16]"},
      {"zabc,agm,mbhn,nci->zghi", "f32[9000,8,8,8] f32[8,8,3] f32[3,8,8,3] f32[3,8,8]"}};
  for (const auto& [expression, inputs] : cases) {
    CAPTURE(expression);
    const Lowered lowered = lower(expression, inputs);
    CHECK(lowered.steps.size() == 1);
    CHECK(lowered.workspace_bytes == 0);
    CHECK(lower_apart(expression, inputs).workspace_bytes > 1 << 20);
  }
}

TEST_CASE("a chain gets an order with less arithmetic than separate kernels do", "[compiler][chain]") {
  const char* expression = "eijk,ai,bj,ck->eabc";
  const char* inputs = "f32[50000,6,6,6] f32[8,6] f32[8,6] f32[8,6]";
  CHECK(total_flops(lower(expression, inputs)) == 2.0 * 50000 * 6 * 8 * (6 * 6 + 6 * 8 + 8 * 8));
  CHECK(total_flops(lower_apart(expression, inputs)) > 2 * total_flops(lower(expression, inputs)));
}

TEST_CASE("a chain's report says what is not stored", "[compiler][chain]") {
  CHECK(steps_of(lower("bij,bjk,bk->bi", "f32[4000000,3,4] f32[4000000,4,5] f32[4000000,5]")) ==
        Lines{"t0[b,j] = sum[k](in1[b,j,k] * in2[b,k])  # not stored\nout[b,i] = sum[j](in0[b,i,j] * t0[b,j])"});
}

TEST_CASE("steps stay apart where a chain would not gain", "[compiler][chain]") {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"ij,jk,kl->il", "f32[3000,3000] f32[3000,3000] f32[3000,3000]"},  // The tensor cores are faster.
      {"ij,jk,k->i", "f64[2000,900000] f64[900000,70001] f64[70001]"},   // The first sum does not fit.
      {"bij,bjk,bkl->bil", "f32[40,4,4] f32[40,4,4] f32[40,4,4]"},       // There is no traffic to speak of.
      {"bij,bjk->bk", "f32[90000,40,8] f32[90000,8,40]"}};               // Two operands are never a chain.
  for (const auto& [expression, inputs] : cases) {
    CHECK(steps_of(lower(expression, inputs)) == steps_of(lower_apart(expression, inputs)));
  }
}

TEST_CASE("a chain meets a memory limit without more arithmetic", "[compiler][chain]") {
  const char* inputs = "f32[99,99] f32[99,99] f32[99,99]";
  const Lowered lowered = lower("ij,jk,kl->il", inputs, {.memory_limit = 0});
  CHECK(lowered.workspace_bytes == 0);
  CHECK(total_flops(lowered) == total_flops(lower_apart("ij,jk,kl->il", inputs)));
}

}  // namespace
}  // namespace ricci::test
