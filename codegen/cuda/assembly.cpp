#include "codegen/cuda/assembly.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/cuda/family.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {

void Assembly::add(codegen::Routine routine, double seconds) {
  implementation_.routines.push_back(std::move(routine));
  implementation_.predicted_seconds += seconds;
}

std::int64_t Assembly::allocate(std::int64_t bytes) {
  std::int64_t& end = implementation_.scratch_bytes;
  return std::exchange(end, end + round_up(bytes, compiler::workspace_alignment));
}

Operand Assembly::dense_scratch(DType type, const Axes& order, const PerAxis& extents) {
  Operand operand{.pointer = fmt::format("scratch{}", implementation_.routines.size()),
                  .type = type,
                  .strides = PerAxis(extents.size()),
                  .order = order};
  std::int64_t size = 1;
  for (const ir::AxisId axis : order) operand.strides[axis] = std::exchange(size, size * extents[axis]);
  operand.argument.scratch_offset = allocate(size * operand.element_bytes());
  return operand;
}

void Assembly::add_kernel(const PerAxis& extents, const Operand& input, const Operand& output,
                          std::vector<ir::Stage> stages, ir::Scalar value) {
  const auto buffer = [](const Operand& operand) {
    return ir::Buffer{operand.type, static_cast<std::size_t>(operand.alignment)};
  };
  ir::Kernel kernel{.buffers = {buffer(input), buffer(output)},
                    .loads = {{0, {input.strides, input.start}}},
                    .stages = std::move(stages),
                    .stores = {{{1, {output.strides, output.start}}, std::move(value)}}};
  for (ir::AxisId axis = 0; axis < extents.size(); ++axis) {
    kernel.axes.push_back({input.strides[axis] != 0 || output.strides[axis] != 0 ? extents[axis] : 1});
  }
  Settings settings = settings_;
  settings.scratch_limit = 0;
  const Nest nest = make_nest(ir::canonicalize(std::move(kernel)), {input.argument, output.argument});
  codegen::Implementation part = best_implementation(nest, settings);
  add(std::move(part.routines.front()), part.predicted_seconds);
}

Factor Assembly::rearrange(const Factor& factor, const Axes& order, const PerAxis& extents) {
  const Operand copy = dense_scratch(factor.value.type, order, extents);
  add_kernel(extents, factor.operand, copy, {}, factor.value);
  return {copy, {copy.type, ir::Loaded{}}};
}

void Assembly::add_split_sum(const Nest& nest, std::int64_t splits, const std::function<void(const Nest&)>& add_part) {
  if (splits == 1 || !nest.combiner) {
    add_part(nest);
    return;
  }
  PerAxis extents = nest.extents;
  const ir::AxisId split_axis = extents.size();
  extents.push_back(splits);
  Axes order = nest.parallel;
  order.push_back(split_axis);
  const Operand parts = dense_scratch(nest.term.type, order, extents);

  Nest part = nest;
  part.output = parts;
  part.output.strides.pop_back();
  part.output.order.pop_back();
  part.finish = {parts.type, ir::Reduced{}};
  add_part(part);

  Operand output = nest.output;
  output.strides.push_back(0);
  add_kernel(extents, parts, output, {{{split_axis}, *nest.combiner, {parts.type, ir::Loaded{}}}}, nest.finish);
}

std::int64_t feasible_splits(const Nest& nest, std::int64_t wanted, std::int64_t steps, std::int64_t scratch_limit) {
  const auto copy_bytes =
      volume(nest.parallel, nest.extents) * static_cast<std::int64_t>(ricci::size_of(nest.term.type));
  const std::int64_t room = (scratch_limit - compiler::workspace_alignment) / copy_bytes;
  const std::int64_t splits = std::clamp<std::int64_t>(std::min(wanted, room), 1, steps);
  return divide_up(steps, divide_up(steps, splits));
}

std::int64_t split_stride(const Nest& nest, std::int64_t splits) {
  return splits == 1 ? 0 : volume(nest.parallel, nest.extents);
}

}  // namespace ricci::cuda
