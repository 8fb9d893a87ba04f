#include "tests/support/random_spec.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "compiler/ir/types.hpp"

namespace ricci::test {

Spec random_spec(Random& random, DType type, const Shape& shape, bool writable) {
  Spec spec{type, shape};
  if (random.chance(0.25)) spec.alignment = size_of(random.chance(0.5) ? ir::part_type(type) : type);
  if (random.chance(0.45)) return spec;

  std::vector<std::size_t> fastest_first(shape.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (random.chance(0.6)) random.shuffle(fastest_first);
  spec.strides.resize(shape.size());
  std::int64_t stride = random.chance(0.15) ? random.between(2, 3) : 1;
  for (const std::size_t axis : fastest_first) {
    if (!writable && random.chance(0.1)) continue;
    spec.strides[axis] = random.chance(0.15) ? -stride : stride;
    if (!writable && random.chance(0.04)) continue;  // The next axis slides over this one.
    stride = stride * std::max<std::int64_t>(shape[axis], 1) + random.pick(std::array{0, 0, 0, 0, 1, 3, 4});
  }
  return spec;
}

Shape random_extents(Random& random, std::size_t count, std::int64_t size) {
  double room = static_cast<double>(size) * (0.3 + 0.7 * random.fraction());
  const std::int64_t unit = random.pick(std::array{1, 1, 4, 16});
  Shape extents;
  for (std::size_t left = count; left > 0; --left) {
    const double share = left == 1 ? 1 : std::min(1.0, (0.3 + 1.4 * random.fraction()) / static_cast<double>(left));
    auto extent = std::max<std::int64_t>(1, static_cast<std::int64_t>(std::pow(room, share)));
    if (extent >= unit) extent -= extent % unit;
    room /= static_cast<double>(extent);
    extents.push_back(extent);
  }
  random.shuffle(extents);
  return extents;
}

}  // namespace ricci::test
