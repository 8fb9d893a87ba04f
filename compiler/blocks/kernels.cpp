#include "compiler/blocks/kernels.hpp"

#include <algorithm>

#include "compiler/ir/types.hpp"

namespace ricci::blocks {

Tiling tiling_of(Kernel kernel, DType type) {
  constexpr std::int64_t threads = 128;
  constexpr std::int64_t rounds = 8;
  const auto bytes = static_cast<std::int64_t>(size_of(type));
  const Span line{128 / bytes, 8};
  const bool is_real = ir::part_type(type) == type;
  const std::int64_t points = threads * (bytes == 16 ? 1 : 2);
  switch (kernel) {
    case Kernel::large_tiles:
      return is_real ? Tiling{{128, 32}, {128, 32}, 1, line, 256, 1} : Tiling{{64, 32}, {64, 16}, 1, line, threads, 2};
    case Kernel::small_tiles:
      return is_real ? Tiling{{64, 32}, {64, 16}, 1, line, threads, 3}
                     : Tiling{{32, 32}, {32, 16}, 1, line, threads, 4};
    case Kernel::thin:
      return {{16, 2}, {rounds * points, points}, 1, {4, 1}, threads, 4};
    case Kernel::narrow:
      return {{4, 2}, {rounds * 2 * points, 2 * points}, 1, {4, 1}, threads, 4};
    case Kernel::sums:
      return {{}, {}, 4 * points, {}, threads, 4};
    case Kernel::warp_sums:
      break;
  }
  return {{}, {}, threads / 32, {128, 32}, threads, 8};
}

std::size_t number_of(Kernel kernel, DType type) {
  return (std::ranges::find(types, type) - types.begin()) * kernels.size() + static_cast<std::size_t>(kernel);
}

}  // namespace ricci::blocks
