// Which products fusion joins into relays.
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

TEST_CASE("an einsum's weighted product of products is one step", "[compiler][relay]") {
  CHECK(lower("bln,bsn,bls,bsp->blp", "bf16[900,256,64] bf16[900,256,64] bf16[900,256,256] bf16[900,256,64]")
            .workspace_bytes == 0);
}

TEST_CASE("scores are stored where they may not be rounded, or would not fit", "[compiler][relay]") {
  CHECK(count_steps(attention, "f32", "[24,3000,96]") > 1);
  CHECK(count_steps(attention, "f16", "[24,3000,96]") > 1);
  CHECK(count_steps(attention, "bf16", "[24,3000,2048]") > 1);
}

}  // namespace
}  // namespace ricci::test
