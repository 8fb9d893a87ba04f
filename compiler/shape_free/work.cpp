#include "compiler/shape_free/work.hpp"

#include <algorithm>
#include <cstdlib>

namespace ricci::shape_free {

double Work::elements(std::size_t tensor) const {
  double count = has(tensor) ? 1 : 0;
  for (const Digit& digit : digits) count *= digit.strides[tensor] != 0 ? static_cast<double>(digit.extent) : 1;
  return count;
}

double Work::bytes() const { return bytes(left) + bytes(right) + bytes(result); }

double Work::positions() const {
  double count = 1;
  for (const Digit& digit : digits) count *= static_cast<double>(digit.extent);
  return count;
}

void tidy(Work& work) {
  const std::size_t larger = work.larger_factor();
  std::ranges::sort(work.digits, {}, [&](const Digit& digit) {
    return std::tuple(digit.is_summed, std::abs(digit.strides[digit.is_summed ? larger : result]), digit.strides,
                      digit.extent);
  });

  const auto continues = [](const Digit& faster, const Digit& slower) {
    return faster.is_summed == slower.is_summed &&
           std::ranges::equal(faster.strides, slower.strides, {},
                              [&](std::int64_t stride) { return stride * faster.extent; });
  };
  std::size_t kept = 0;
  for (const Digit& digit : work.digits) {
    if (kept > 0 && continues(work.digits[kept - 1], digit)) {
      work.digits[kept - 1].extent *= digit.extent;
    } else {
      work.digits[kept++] = digit;
    }
  }
  work.digits.resize(kept);
}

}  // namespace ricci::shape_free
