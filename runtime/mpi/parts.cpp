#include "runtime/mpi/parts.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::mpi {
namespace {

struct Range {
  std::int64_t start = 0;
  std::int64_t length = 0;
};

using Ranges = std::map<ir::AxisId, Range>;

/// An axis that is already as short as its range is a shard, or else the range is all of it.
Window window_of(Spec spec, const ir::Load& load, const Ranges& ranges) {
  spec.strides = ir::strides_of(spec);
  std::int64_t offset = 0;
  for (std::size_t place = 0; place < spec.shape.size(); ++place) {
    const std::optional<ir::AxisId> axis = bare_axis(load.subscripts[place]);
    const auto range = axis ? ranges.find(*axis) : ranges.end();
    if (range == ranges.end() || range->second.length == spec.shape[place]) continue;
    spec.shape[place] = range->second.length;
    offset += range->second.start * spec.strides[place];
  }
  spec.alignment = ir::alignment_after(spec.alignment, offset * static_cast<std::int64_t>(size_of(spec.dtype)));
  return {std::move(spec), offset};
}

Part part_at(const Whole& whole, const Ranges& ranges, std::span<const Spec> inputs, const Spec& result) {
  Part part{.output = window_of(result, destination(whole.definition()), ranges)};
  for (const ir::Load& load : whole.definition().loads) {
    part.inputs.push_back(window_of(inputs[load.tensor], load, ranges));
  }
  return part;
}

}  // namespace

std::vector<Part> part_for_shards(const Whole& whole, int rank, std::span<const Spec> inputs, const Spec& result) {
  const std::vector<std::int64_t>& lengths = whole.shard_lengths;
  const Range range{std::reduce(lengths.begin(), lengths.begin() + rank), lengths[rank]};
  if (range.length == 0) return {};
  return {part_at(whole, {{whole.sharded_axis.value(), range}}, inputs, result)};
}

std::vector<Part> deal_parts(const Whole& whole, const Communicator& peers, std::span<const Slice> cuts,
                             std::span<const Spec> inputs, const Spec& result) {
  const std::vector<ir::Axis>& axes = whole.definition().axes;
  const auto axis_of = [&](const Slice& cut) -> ir::AxisId {
    return std::ranges::find(axes, cut.label, &ir::Axis::label) - axes.begin();
  };
  std::int64_t count = 1;
  for (const Slice& cut : cuts) count *= divide_up(axes[axis_of(cut)].extent.value, cut.thickness);

  std::vector<Part> parts;
  for (std::int64_t number = peers.rank(); number < count; number += peers.size()) {
    Ranges ranges;
    std::int64_t rest = number;
    for (const Slice& cut : cuts) {
      const std::int64_t extent = axes[axis_of(cut)].extent.value;
      const std::int64_t start = rest % divide_up(extent, cut.thickness) * cut.thickness;
      rest /= divide_up(extent, cut.thickness);
      ranges[axis_of(cut)] = {start, std::min(cut.thickness, extent - start)};
    }
    parts.push_back(part_at(whole, ranges, inputs, result));
  }
  return parts;
}

}  // namespace ricci::mpi
