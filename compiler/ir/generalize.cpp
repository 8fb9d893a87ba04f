#include "compiler/ir/generalize.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/support/arithmetic.hpp"

namespace ricci::ir {
namespace {

// A rank is a multiple of its unit, and at most twice that.
constexpr std::int64_t parallel_unit = 6;
constexpr std::int64_t reduced_unit = 3;

/// Each load takes an argument for each axis.
constexpr std::size_t max_loads = 4;

bool is_plain(const Scalar& scalar) {
  return !std::holds_alternative<Position>(scalar.node) && !std::holds_alternative<GuardedLoad>(scalar.node) &&
         std::ranges::all_of(arguments_of(scalar), is_plain);
}

bool is_plain(const Kernel& kernel) {
  const auto goes_forwards = [](const Access& access) {
    return std::ranges::none_of(access.offset.coefficients, [](std::int64_t stride) { return stride < 0; });
  };
  const auto is_memory = [](const Buffer& buffer) { return buffer.kind == Buffer::Kind::memory; };
  if (kernel.stores.size() != 1 || kernel.reductions.size() > 1 || !parameters_of(kernel).empty()) return false;
  // Beside a reduction, a load that the store reads would seem to vary along the reduced axes.
  const Scalar& value = kernel.stores.front().value;
  bool store_loads = false;
  for_each_node(value, [&](const Scalar& node) { store_loads = store_loads || load_of(node); });
  return std::ranges::all_of(kernel.buffers, is_memory) && std::ranges::all_of(kernel.loads, goes_forwards) &&
         goes_forwards(kernel.stores.front().access) && is_plain(value) &&
         (kernel.reductions.empty() || (is_plain(kernel.reductions.front().body) && !store_loads));
}

}  // namespace

std::optional<Generalized> generalize(const Kernel& kernel) {
  if (kernel.loads.size() > max_loads || !is_plain(kernel)) return std::nullopt;
  // For each new axis, the old one that it stands for.
  std::vector<std::optional<AxisId>> origins;
  const auto add_axes = [&](const std::vector<AxisId>& axes, std::int64_t rank) {
    origins.insert(origins.end(), static_cast<std::size_t>(rank - std::ssize(axes)), std::nullopt);
    origins.insert(origins.end(), axes.begin(), axes.end());
  };
  const std::vector<AxisId> parallel = parallel_axes(kernel);
  const std::vector<AxisId> reduced =
      kernel.reductions.empty() ? std::vector<AxisId>() : kernel.reductions.front().axes;
  if (std::ssize(parallel) > 2 * parallel_unit || std::ssize(reduced) > 2 * reduced_unit ||
      parallel.size() + reduced.size() != kernel.axes.size()) {
    return std::nullopt;
  }
  add_axes(parallel, std::max(round_up(std::ssize(parallel), parallel_unit), parallel_unit));
  const std::size_t rank = origins.size();
  add_axes(reduced, round_up(std::ssize(reduced), reduced_unit));

  Generalized general{kernel};
  const auto parameter = [&](std::int64_t value) {
    general.parameters.push_back(value);
    return Size(general.parameters.size() - 1, Parameter{});
  };
  const auto generalize_access = [&](Access& access, std::size_t axes) {
    std::vector<Size> strides(origins.size(), 0);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      strides[axis] = parameter(origins[axis] ? access.offset.coefficients[*origins[axis]] : 0);
    }
    access = make_access(access.buffer, strides, access.offset.constant);
  };
  general.kernel.axes.clear();
  for (const auto& origin : origins) general.kernel.axes.push_back(parameter(origin ? kernel.axes[*origin].value : 1));
  for (Access& load : general.kernel.loads) generalize_access(load, origins.size());
  generalize_access(general.kernel.stores.front().access, rank);
  for (Reduce& reduction : general.kernel.reductions) {
    reduction.axes.resize(origins.size() - rank);
    std::iota(reduction.axes.begin(), reduction.axes.end(), rank);
  }
  for (Buffer& buffer : general.kernel.buffers) buffer.alignment = std::min(buffer.alignment, size_of(buffer.type));
  return general;
}

}  // namespace ricci::ir
