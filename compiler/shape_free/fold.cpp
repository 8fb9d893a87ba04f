#include "compiler/shape_free/fold.hpp"

#include "compiler/support/arithmetic.hpp"

namespace ricci::shape_free {

bool append_fold(std::vector<std::int64_t>& words, std::span<const Digit> digits, std::size_t tensor,
                 bool has_reciprocals) {
  const std::size_t start = words.size();
  words.insert(words.end(), {0, digits.empty() ? 0 : digits.front().strides[tensor]});

  std::int64_t positions = 1;
  for (const Digit& digit : digits) positions *= digit.extent;
  std::int64_t period = 1;
  for (std::size_t next = 1; next < digits.size(); ++next) {
    const Digit& faster = digits[next - 1];
    period *= faster.extent;
    const std::int64_t jump = digits[next].strides[tensor] - faster.extent * faster.strides[tensor];
    if (jump == 0) continue;
    if (has_reciprocals && !checked_product(positions, period)) return false;
    words.insert(words.end(), {has_reciprocals ? static_cast<std::int64_t>(UINT64_MAX / period + 1) : period, jump});
    ++words[start];
    positions /= period;
    period = 1;
  }
  return true;
}

}  // namespace ricci::shape_free
