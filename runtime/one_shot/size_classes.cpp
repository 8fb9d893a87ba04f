#include "runtime/one_shot/size_classes.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/ir/layout.hpp"

namespace ricci::runtime {
namespace {

constexpr std::int64_t least_dynamic = 8;
constexpr std::int64_t least_large = 128;

/// The classes start at 8 and at every fourfold up to 8,192, and then at every sixteenfold, since tiles have stopped
/// growing.
std::int64_t typical_of(std::int64_t extent) {
  const auto next = [](std::int64_t start) { return start * (start < 8192 ? 4 : 16); };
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

/// `choose` gives the typical value and the multiple for each extent from `least` up. Those of constants stay.
void make_dynamic(std::span<Spec> specs, std::int64_t least, const auto& choose) {
  Shape fixed;
  for (const Spec& spec : specs) {
    if (spec.nonzeros) fixed.insert(fixed.end(), spec.shape.begin(), spec.shape.end());
  }
  for (Spec& spec : specs) {
    std::vector<ir::Extent> shape(spec.shape.begin(), spec.shape.end());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (spec.shape[axis] < least || std::ranges::count(fixed, spec.shape[axis]) > 0) continue;
      const auto [typical, multiple] = choose(spec.shape[axis]);
      spec.dynamic.push_back({axis, multiple});
      shape[axis] = typical;
    }
    spec.strides = ir::values_of(ir::strides_at(spec, shape));
    spec.shape = ir::values_of(shape);
    ir::validate(spec, "a tensor of its class");
    spec = ir::normalize(std::move(spec));
  }
}

}  // namespace

void to_size_class(std::span<Spec> specs) {
  const std::int64_t multiple = common_multiple(specs);
  make_dynamic(specs, least_dynamic,
               [&](std::int64_t extent) { return std::pair(typical_of(extent), extent < least_large ? 1 : multiple); });
}

void to_any_extents(std::span<Spec> specs) {
  // The largest tensor is taken to have about a million elements.
  std::ptrdiff_t rank = 2;
  for (const Spec& spec : specs) {
    rank = std::max(rank, std::ranges::count_if(spec.shape, [](std::int64_t extent) { return extent > 1; }));
  }
  const std::int64_t typical = std::int64_t{1} << std::max<std::ptrdiff_t>(20 / rank, 1);
  make_dynamic(specs, 2, [&](std::int64_t) { return std::pair(typical, std::int64_t{1}); });
}

Problem class_of(Problem problem, std::vector<Spec>& specs, void (*generalize)(std::span<Spec>)) {
  specs.assign(problem.inputs.begin(), problem.inputs.end());
  specs.insert(specs.end(), problem.outputs.begin(), problem.outputs.end());
  generalize(specs);
  const auto outputs = specs.begin() + std::ssize(problem.inputs);
  problem.inputs.assign(specs.begin(), outputs);
  problem.outputs.assign(outputs, specs.end());
  return problem;
}

bool is_refusal(const Error& error) {
  using enum ErrorKind;
  return std::ranges::count(std::array{syntax, shape, type, argument, limit, memory}, error.kind()) > 0;
}

}  // namespace ricci::runtime
