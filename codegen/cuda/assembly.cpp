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

void Assembly::add_helper(const Nest& nest) {
  Settings settings = *settings_;
  settings.scratch_limit = 0;
  codegen::Implementation helper = best_implementation(canonical(nest), settings);
  add(std::move(helper.routines.front()), helper.predicted_seconds);
}

Factor Assembly::rearrange(const Factor& factor, const Axes& order, const PerAxis& extents) {
  const Operand copy = dense_scratch(factor.value.type, order, extents);
  add_helper({.extents = extents, .inputs = {factor.operand}, .output = copy, .term = factor.value});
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
  add_helper({.extents = extents,
              .summed = {split_axis},
              .inputs = {parts},
              .output = output,
              .combiner = nest.combiner,
              .term = {parts.type, ir::Loaded{}},
              .finish = nest.finish});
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
