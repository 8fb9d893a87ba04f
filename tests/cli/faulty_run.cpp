#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "ricci/plan.hpp"

namespace ricci {

/// Takes the place of the library's. It computes "i->i" in f32 on the CPU, with the mistake that $RICCI_FAULT names.
/// With "position_N", it writes the digit N to every element of an i64 result instead.
// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void Plan::run(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const RunOptions&) const {
  const std::string_view fault = std::getenv("RICCI_FAULT");
  const std::int64_t size = outputs.front().size();
  if (fault.starts_with("position_")) {
    std::fill_n(static_cast<std::int64_t*>(outputs.front().mutable_data()), size, fault.back() - '0');
    return;
  }
  const auto* input = static_cast<const float*>(inputs.front().data());
  auto* output = static_cast<float*>(outputs.front().mutable_data());
  for (std::int64_t i = 0; i < size; ++i) {
    if (fault == "skips_one" && i == size - 2) continue;
    const bool wrong = (fault == "wrong_first" && i == 0) || (fault == "wrong_last" && i == size - 1);
    output[i] = wrong ? input[i] + 1 : input[i];
    if (fault == "inexact") output[i] *= 1.0001F;
  }
}

}  // namespace ricci
