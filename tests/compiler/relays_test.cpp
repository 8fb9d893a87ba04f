// Which products fusion joins into relays.
#include <fmt/core.h>

#include <string>
#include <string_view>

#include "tests/compiler/lowering.hpp"

namespace ricci::test {
namespace {

const std::string attention =
    "S[h,q,t] = Q[h,q,d] * K[h,t,d]; E[h,q,t] = exp(S[h,q,t] - max[u](S[h,q,u]));"
    "O[h,q,e] = E[h,q,t] * V[h,t,e] / sum[u](E[h,q,u])";

std::size_t count_steps(const std::string& text, std::string_view type, std::string_view shape) {
  const Spec spec = parse_spec(std::string(type) + std::string(shape));
  return lower(text, {.inputs = {spec, spec, spec}, .input_names = {"Q", "K", "V"}}).steps.size();
}

TEST_CASE("attention in bf16 is one step, with what follows it elementwise", "[compiler][relay]") {
  CHECK(count_steps(attention, "bf16", "[24,3000,96]") == 1);
  CHECK(count_steps(attention + "; Y[h,q,e] = O[h,q,e] + Q[h,q,e]", "bf16", "[24,3000,96]") == 1);
  CHECK(count_steps(attention + "; Y[q,t] = O[h,q,e] * K[h,t,e]", "bf16", "[24,3000,96]") == 2);
}

TEST_CASE("attention is one step in f16, beside a result in f32, and however it is spelt", "[compiler][relay]") {
  CHECK(count_steps(attention, "f16", "[24,3000,96]") == 1);
  CHECK(count_steps(attention + "; Y[h,q,e] = f32(O[h,q,e])", "bf16", "[24,3000,96]") == 1);
  CHECK(count_steps(
            "M[q,t] = bf16(select(t <= q, 0, -inf)) where q < 3000, t < 3000; S[h,q,t] = Q[h,q,d] * K[h,t,d] + M[q,t];"
            "O[h,q,e] = exp(S[h,q,t] - logsumexp[u](S[h,q,u])) * V[h,t,e]",
            "bf16", "[24,3000,96]") == 1);
}

TEST_CASE("the gradients of attention store nothing as large as its scores", "[compiler][relay]") {
  const Spec spec = parse_spec("bf16[4,30000,64]");
  for (const char* scores : {"{}", "select(t <= q, {}, -inf)", "select(abs(t - q) < 99, 30 * tanh({} / 30), -inf)"}) {
    const std::string text = fmt::format("S[h,q,t] = {};{}; dQ, dK, dV = grad[Q, K, V](O, G)",
                                         fmt::format(fmt::runtime(scores), "Q[h,q,d] * K[h,t,d]"),
                                         attention.substr(attention.find(';') + 1));
    INFO(text);
    const compiler::Request request = {
        .inputs = {spec, spec, spec, spec}, .input_names = {"Q", "K", "V", "G"}, .output_names = {"dQ", "dK", "dV"}};
    CHECK(lower(text, request).workspace_bytes < 200'000'000);
  }
}

TEST_CASE("an einsum's weighted product of products is one step", "[compiler][relay]") {
  CHECK(lower("bln,bsn,bls,bsp->blp", "bf16[900,256,64] bf16[900,256,64] bf16[900,256,256] bf16[900,256,64]")
            .workspace_bytes == 0);
}

TEST_CASE("scores are stored where they may not be rounded, or would not fit", "[compiler][relay]") {
  CHECK(count_steps(attention, "f32", "[24,3000,96]") > 1);
  CHECK(count_steps("O[h,q,e] = relu(f32(Q[h,q,d]) * K[h,t,d]) * V[h,t,e]", "f16", "[24,3000,96]") > 1);
  CHECK(count_steps(attention, "bf16", "[24,3000,2048]") > 1);
}

}  // namespace
}  // namespace ricci::test
