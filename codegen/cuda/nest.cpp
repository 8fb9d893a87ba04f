#include "codegen/cuda/nest.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

Operand make_operand(const ir::Kernel& kernel, const ir::Access& access, const codegen::Argument& argument) {
  const ir::Buffer& buffer = kernel.buffers[access.buffer];
  Operand operand{.pointer = ir::buffer_name(kernel, access.buffer),
                  .argument = argument,
                  .type = buffer.type,
                  .alignment = static_cast<std::int64_t>(buffer.alignment),
                  .start = access.offset.constant,
                  .strides = access.offset.coefficients};
  for (ir::AxisId axis = 0; axis < operand.strides.size(); ++axis) {
    if (operand.strides[axis] != 0) operand.order.push_back(axis);
  }
  std::ranges::stable_sort(operand.order, {}, [&](ir::AxisId axis) { return std::abs(operand.strides[axis]); });
  return operand;
}

std::int64_t reach(const Operand& operand, const PerAxis& extents) {
  std::int64_t span = 0;
  for (const ir::AxisId axis : operand.order) span += std::abs(operand.strides[axis]) * extents[axis];
  return span;
}

/// The nest of a kernel whose buffers are found at `arguments`.
Nest make_nest(const ir::Kernel& kernel, const std::vector<codegen::Argument>& arguments) {
  ensure(kernel.stages.size() <= 1 && kernel.stores.size() == 1, "a CUDA kernel has one store and at most one stage");
  Nest nest{.text = ir::to_string(kernel)};
  for (const ir::Extent& extent : kernel.axes) {
    ensure(extent.is_static(), "a CUDA kernel's extents are static");
    nest.extents.push_back(extent.value);
  }
  for (const ir::Access& load : kernel.loads) nest.inputs.push_back(make_operand(kernel, load, arguments[load.buffer]));
  const ir::Store& store = kernel.stores.front();
  nest.output = make_operand(kernel, store.access, arguments[store.access.buffer]);
  nest.parallel = ordered_as(nest.output, ir::parallel_axes(kernel));
  if (kernel.stages.empty()) {
    nest.term = store.value;
    nest.finish = {store.value.type, ir::Reduced{}};
    return nest;
  }
  const ir::Stage& stage = kernel.stages.front();
  nest.summed = ordered_as(largest_input(nest), stage.axes);
  nest.combiner = stage.combiner;
  nest.term = stage.body;
  nest.finish = store.value;
  return nest;
}

}  // namespace

Nest make_nest(const ir::Kernel& kernel) {
  std::vector<codegen::Argument> arguments(kernel.buffers.size());
  for (std::size_t buffer = 0; buffer < arguments.size(); ++buffer) arguments[buffer].buffer = buffer;
  return make_nest(kernel, arguments);
}

Nest canonical(const Nest& nest) {
  ir::Kernel kernel{.axes = std::vector<ir::Extent>(nest.extents.size())};
  std::vector<codegen::Argument> arguments;
  const auto add_buffer = [&](const Operand& operand) {
    for (const ir::AxisId axis : operand.order) kernel.axes[axis].value = nest.extents[axis];
    kernel.buffers.push_back({operand.type, static_cast<std::size_t>(operand.alignment)});
    arguments.push_back(operand.argument);
    return ir::Access{kernel.buffers.size() - 1, {operand.strides, operand.start}};
  };
  for (const Operand& input : nest.inputs) kernel.loads.push_back(add_buffer(input));
  kernel.stores.push_back({add_buffer(nest.output), nest.combiner ? nest.finish : nest.term});
  if (nest.combiner) kernel.stages.push_back({nest.summed, *nest.combiner, nest.term});
  for (const ir::AxisId axis : nest.summed) kernel.axes[axis].value = nest.extents[axis];
  return make_nest(ir::canonicalize(std::move(kernel)), arguments);
}

double bytes_of(const Operand& operand, const PerAxis& extents) {
  return static_cast<double>(volume(operand.order, extents)) * static_cast<double>(operand.element_bytes());
}

const Operand& largest_input(const Nest& nest) {
  if (nest.inputs.empty()) return nest.output;
  return *std::ranges::max_element(nest.inputs, {},
                                   [&](const Operand& input) { return bytes_of(input, nest.extents); });
}

Axes ordered_as(const Operand& operand, const Axes& axes) {
  Axes ordered;
  std::ranges::copy_if(operand.order, std::back_inserter(ordered), [&](auto axis) { return contains(axes, axis); });
  std::ranges::copy_if(axes, std::back_inserter(ordered), [&](auto axis) { return operand.strides[axis] == 0; });
  return ordered;
}

std::int64_t access_width(const Operand& operand, const PerAxis& extents, ir::AxisId axis, std::int64_t most) {
  if (operand.strides[axis] != 1) return 1;
  const auto allows = [&](std::int64_t width) {
    const auto stays_aligned = [&](ir::AxisId other) { return other == axis || operand.strides[other] % width == 0; };
    return width <= most && width * operand.element_bytes() <= operand.alignment && extents[axis] % width == 0 &&
           operand.start % width == 0 && std::ranges::all_of(operand.order, stays_aligned);
  };
  std::int64_t width = 1;
  while (allows(2 * width)) width *= 2;
  return width;
}

bool needs_wide_index(const Nest& nest) {
  // Half of the range is left for the points by which tiles overhang a tensor.
  constexpr std::int64_t limit = std::int64_t{1} << 30;
  const auto is_far = [&](const Operand& operand) { return reach(operand, nest.extents) > limit; };
  return is_far(nest.output) || std::ranges::any_of(nest.inputs, is_far) || volume(nest.summed, nest.extents) > limit;
}

}  // namespace ricci::cuda
