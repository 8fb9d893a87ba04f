#include "runtime/base/tensor_state.hpp"

#include <array>
#include <numeric>

#include "compiler/support/diophantine.hpp"

namespace ricci::runtime {

bool share_a_byte(const Tensor::State& first, const Tensor::State& second) {
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(second.data) -
                                                  reinterpret_cast<std::uintptr_t>(first.data));
  const auto bytes_of = [](const Tensor::State& tensor) {
    return static_cast<std::int64_t>(size_of(tensor.spec.dtype));
  };
  // In this unit, elements of one type mostly have a width of 1, which leaves the search only the axes.
  const std::int64_t unit = std::gcd(distance, std::gcd(bytes_of(first), bytes_of(second)));
  std::array<Unknown, 2 * max_rank + 2> terms;
  std::size_t count = 0;
  for (const auto& [tensor, sign] : {std::pair(&first, 1), std::pair(&second, -1)}) {
    const std::int64_t width = bytes_of(*tensor) / unit;
    terms[count++] = {sign, 0, width - 1};
    for (std::size_t axis = 0; axis < tensor->spec.shape.size(); ++axis) {
      const std::int64_t last = tensor->spec.shape[axis] - 1;
      if (last > 0) terms[count++] = {sign * width * tensor->spec.strides[axis], 0, last};
    }
  }
  return has_solution(std::span(terms).first(count), distance / unit) != Answer::no;
}

}  // namespace ricci::runtime
