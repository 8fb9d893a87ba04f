#include "runtime/one_shot/size_classes.hpp"

#include <algorithm>

#include "compiler/ir/layout.hpp"

namespace ricci::runtime {
namespace {

constexpr std::int64_t least_dynamic = 8;
constexpr std::int64_t least_large = 128;

/// The classes start at 8, 32, 128 and 512, and then at every sixteenfold, since tiles have stopped growing.
std::int64_t typical_of(std::int64_t extent) {
  const auto next = [](std::int64_t start) { return start * (start < 512 ? 4 : 16); };
  std::int64_t start = least_dynamic;
  while (next(start) <= extent) start = next(start);
  return 2 * start;
}

std::int64_t common_multiple(std::span<const Spec> specs) {
  std::int64_t multiple = 1;
  for (const Spec& spec : specs) {
    multiple = std::max<std::int64_t>(multiple, 16 / static_cast<int>(size_of(spec.dtype)));
  }
  const auto is_ragged = [&](std::int64_t extent) { return extent >= least_large && extent % multiple != 0; };
  return std::ranges::any_of(specs, [&](const Spec& spec) { return std::ranges::any_of(spec.shape, is_ragged); })
             ? 1
             : multiple;
}

}  // namespace

void generalize(std::span<Spec> specs) {
  const std::int64_t multiple = common_multiple(specs);
  for (Spec& spec : specs) {
    std::vector<ir::Extent> shape(spec.shape.begin(), spec.shape.end());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (spec.shape[axis] < least_dynamic) continue;
      spec.dynamic.push_back({axis, spec.shape[axis] < least_large ? 1 : multiple});
      shape[axis] = typical_of(spec.shape[axis]);
    }
    spec.strides = ir::values_of(ir::strides_at(spec, shape));
    spec.shape = ir::values_of(shape);
    ir::validate(spec, "a tensor of its class");
    spec = ir::normalize(std::move(spec));
  }
}

}  // namespace ricci::runtime
