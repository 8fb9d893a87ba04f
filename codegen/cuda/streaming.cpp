#include "codegen/cuda/streaming.hpp"

#include <algorithm>

#include "codegen/cuda/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace {

VectorAccess access_of(const Operand& operand, const PerAxis& extents, VectorShape vector) {
  if (!vector.axis) return {};
  return {access_width(operand, extents, *vector.axis, vector.width), operand.strides[*vector.axis]};
}

}  // namespace

VectorShape widest_vector(const Nest& nest, const Axes& axes) {
  if (axes.empty()) return {};
  std::int64_t widest_element =
      std::max(nest.output.element_bytes(), static_cast<std::int64_t>(ricci::size_of(nest.term.type)));
  std::int64_t width = access_width(nest.output, nest.extents, axes.front());
  for (const Operand& input : nest.inputs) {
    widest_element = std::max(widest_element, input.element_bytes());
    width = std::max(width, access_width(input, nest.extents, axes.front()));
  }
  return {axes.front(), std::min(width, 32 / widest_element)};
}

void describe_streaming(Source& source, const Nest& nest, VectorShape vector) {
  for (std::size_t input = 0; input < nest.inputs.size(); ++input) {
    source.input(input_name(input), nest.inputs[input], access_of(nest.inputs[input], nest.extents, vector));
  }
  source.output(nest.output, access_of(nest.output, nest.extents, vector));
  source.finish();
  source.term();
  source.combiner();
  source.problem().number("threads", streaming_threads).number("width", vector.width);
}

double streaming_seconds(const Nest& nest, const StreamingWork& work, const Target& target) {
  constexpr double warps = 1.0 * streaming_threads / warp_size;
  const auto vectors = static_cast<double>(work.vectors_each);
  const auto sum = static_cast<double>(volume(nest.summed, nest.extents));
  const auto outputs = static_cast<double>(volume(nest.parallel, nest.extents));
  const double output_boxes = outputs / static_cast<double>(volume(nest.parallel, work.block_box));
  const double box_visits = output_boxes * sum / static_cast<double>(volume(nest.summed, work.block_box));

  double lines = 0;  // For one vector of each lane of a warp.
  double instructions = static_cast<double>(work.vector.width) * multiply_add_cycles(nest.term.type, target) +
                        3.0 * static_cast<double>(nest.summed.empty() ? nest.parallel.size() : nest.summed.size());
  const auto charge = [&](const Operand& operand, double share) {
    const VectorAccess access = access_of(operand, nest.extents, work.vector);
    const auto accesses = static_cast<double>(access.step == 0 ? 1 : divide_up(work.vector.width, access.width));
    lines += share * accesses * std::min(runs_in(operand, work.warp_box, nest.extents).lines(), 1.0 * warp_size);
    instructions += share * (accesses + 2);
  };
  double sector_bytes = 0;
  for (const Operand& input : nest.inputs) {
    charge(input, 1);
    sector_bytes += box_visits * runs_in(input, work.block_box, nest.extents).sector_bytes();
  }
  charge(nest.output, 1 / std::min(sum, vectors));
  const Runs stores = runs_in(nest.output, work.block_box, nest.extents);

  const auto blocks = static_cast<double>(work.blocks);
  const auto waits = static_cast<double>(divide_up(work.vectors_each, work.in_flight));
  return overlapped({memory_seconds(nest, work.block_box, target),
                     cache_seconds(sector_bytes, output_boxes * stores.ragged(), target),
                     blocks_seconds(blocks, warps * vectors * lines * cycles_per_line, target),
                     blocks_seconds(blocks, warps * vectors * instructions / instructions_per_cycle, target),
                     blocks_seconds(blocks, waits * memory_latency_cycles, target, streaming_blocks)});
}

}  // namespace ricci::cuda
