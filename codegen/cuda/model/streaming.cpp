#include "codegen/cuda/model/streaming.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <set>
#include <utility>

#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace {

/// The compiler keeps what a term reads at every step of its sum in registers, if that is no more than this.
constexpr double most_hoisted = 48;

/// The offsets at which some shifts of `input` start the vectors of a tile.
std::set<std::int64_t> starts_in(const Walk& tile, const Operand& input, const std::vector<const Operand*>& loads) {
  std::set<std::int64_t> starts;
  for (const Operand* load : loads) {
    if (!are_shifted(*load, input)) continue;
    for (std::int64_t i = 0; i < size_of(tile); ++i) starts.insert(load->start + offset_at(tile, i, input.strides));
  }
  return starts;
}

/// The share of a body's vector loads over a tile that no other of them has done already. A sum is unrolled whole for
/// each of the tile's vectors.
double novelty(const Nest& nest, const Body& body, Walk tile) {
  if (tile.empty() || body.inputs.empty()) return 1;
  if (body.gives_terms) std::ranges::copy(walk_over(nest.summed, nest.extents), std::back_inserter(tile));
  std::vector<const Operand*> loads;
  loads.reserve(body.inputs.size());
  for (const std::size_t load : body.inputs) loads.push_back(&nest.loads[load]);
  std::size_t distinct = 0;
  for (const Operand& input : nest.inputs) distinct += starts_in(tile, input, loads).size();
  return static_cast<double>(distinct) / static_cast<double>(std::ssize(loads) * size_of(tile));
}

/// The tile with the whole of every axis that only a body's own loops run along.
PerAxis with_inner_axes(const Nest& nest, PerAxis covered) {
  for (ir::AxisId axis = 0; axis < covered.size(); ++axis) {
    if (!contains(nest.parallel, axis) && !contains(nest.summed, axis)) covered[axis] = nest.extents[axis];
  }
  return covered;
}

bool reads(const Nest& nest, const Body& body, const Operand& input) {
  const auto is_alike = [&](std::size_t load) { return are_shifted(nest.loads[load], input); };
  return std::ranges::any_of(body.inputs, is_alike) || std::ranges::any_of(body.direct, is_alike, &DirectLoad::load);
}

/// Runs that lie close together share their lines.
double lines_of(const Nest& nest, const Operand& operand, const StreamingWork& work) {
  std::int64_t span = 1;
  for (const ir::AxisId axis : operand.order) span += std::abs(operand.strides[axis]) * (work.warp_tile[axis] - 1);
  const Runs runs = runs_in(operand, work.warp_tile, nest.extents);
  const Runs whole{.bytes = span * operand.element_bytes(), .alignment = runs.alignment};
  return std::min({runs.lines(), whole.lines(), 1.0 * warp_size});
}

}  // namespace

VectorShape widest_vector(const Nest& nest, const Axes& axes) {
  if (axes.empty()) return {};
  const ir::AxisId axis = axes.front();
  const std::int64_t quantum = nest.quanta[axis];
  std::int64_t widest_element = std::max(sum_bytes(nest), std::int64_t{1});
  std::int64_t width = nest.term.direct.empty() ? 1 : std::min<std::int64_t>(quantum & -quantum, 8);
  for (const std::vector<Operand>* operands : {&nest.inputs, &nest.outputs}) {
    for (const Operand& operand : *operands) {
      widest_element = std::max(widest_element, operand.element_bytes());
      width = std::max(width, access_width(operand, nest.extents, axis));
    }
  }
  // The loop over a sum is unrolled too.
  const std::int64_t most = std::min(32 / widest_element, most_copies(nest.term) / 4);
  while (width > 1 && width > most) width /= 2;
  return {axis, width};
}

void VectorDemand::add(const VectorDemand& more, double times) {
  lines += times * more.lines;
  instructions += times * more.instructions;
}

VectorDemand demand_of(const Nest& nest, const Operand& operand, const StreamingWork& work) {
  const VectorAccess access = access_of(operand, nest.extents, work.vector);
  const auto accesses = static_cast<double>(access.step == 0 ? 1 : divide_up(work.vector.width, access.width));
  return {accesses * lines_of(nest, operand, work), accesses + common.address_instructions};
}

VectorDemand demand_of(const Nest& nest, const Body& body, const StreamingWork& work, const Target& target,
                       const std::vector<std::size_t>& held) {
  const auto width = static_cast<double>(work.vector.width);
  VectorDemand demand{.instructions = width * issue_cycles(body.operations, target)};
  const double share = novelty(nest, body, work.tile);
  for (const std::size_t load : without(body.inputs, held)) demand.add(demand_of(nest, nest.loads[load], work), share);
  for (const auto& [load, times] : body.direct) {
    const Operand& operand = nest.loads[load];
    const double accesses = times * (access_of(operand, nest.extents, work.vector).step == 0 ? 1 : width);
    const bool is_hoisted = body.gives_terms && among(operand.order, work.summed).empty() && accesses <= most_hoisted;
    if (!is_hoisted) demand.add({lines_of(nest, operand, work), 1}, accesses);
  }
  return demand;
}

double shifted_copies(const Nest& nest, const Operand& input, const Walk& tile) {
  const auto runs = [&](const std::vector<const Operand*>& loads) {
    constexpr std::int64_t near_bytes = 128;
    double count = 0;
    std::int64_t last = INT64_MIN;
    for (const std::int64_t start : starts_in(tile, input, loads)) {
      count += start - near_bytes / input.element_bytes() > std::exchange(last, start) ? 1 : 0;
    }
    return count;
  };
  std::vector<const Operand*> all;
  all.reserve(nest.loads.size());
  for (const Operand& load : nest.loads) all.push_back(&load);
  return runs(all) / runs({&input});
}

double streaming_seconds(const Nest& nest, const StreamingWork& work, const Target& target) {
  constexpr double warps = 1.0 * streaming_threads / warp_size;
  const auto vectors = static_cast<double>(work.vectors_each);
  const auto sum = static_cast<double>(volume(nest.summed, nest.extents));
  const auto outputs = static_cast<double>(volume(nest.parallel, nest.extents));
  const PerAxis covered = with_inner_axes(nest, work.block_tile);
  const double output_tiles = outputs / static_cast<double>(volume(nest.parallel, covered));
  const double tile_visits = output_tiles * sum / static_cast<double>(volume(nest.summed, covered));

  // Finding its place takes a thread a few instructions for each axis, and no body costs less than a multiply-add.
  const Body& main = nest.sums.empty() ? nest.epilogue : nest.term;
  const double least = std::max(multiply_add_cycles(nest.type(), target) - issue_cycles(main.operations, target), 0.0);
  const auto digits = static_cast<double>(nest.sums.empty() ? nest.parallel.size() : nest.summed.size());
  VectorDemand demand{.instructions = static_cast<double>(work.vector.width) * least +
                                      common.instructions_per_digit * digits / static_cast<double>(size_of(work.tile))};
  const double epilogues = 1 / std::min(sum, vectors);
  demand.add(demand_of(nest, nest.term, work, target));
  demand.add(demand_of(nest, nest.epilogue, work, target), epilogues);

  double sector_bytes = 0;
  for (const Operand& input : nest.inputs) {
    sector_bytes += (reads(nest, nest.term, input) ? tile_visits : output_tiles) *
                    shifted_copies(nest, input, work.tile) * runs_in(input, covered, nest.extents).sector_bytes();
  }
  double ragged_runs = 0;
  for (const Operand& output : nest.outputs) {
    demand.add(demand_of(nest, output, work), epilogues);
    ragged_runs += output_tiles * runs_in(output, covered, nest.extents).ragged();
  }

  const auto blocks = static_cast<double>(work.blocks);
  const auto waits = static_cast<double>(divide_up(work.vectors_each, work.in_flight));
  return overlapped(
      {memory_seconds(nest, covered, target), cache_seconds(sector_bytes, ragged_runs, target),
       blocks_seconds(blocks, warps * vectors * demand.lines * common.cycles_per_line, target),
       blocks_seconds(blocks, warps * vectors * demand.instructions / common.instructions_per_cycle, target),
       blocks_seconds(blocks, waits * common.memory_latency_cycles, target, streaming_blocks)});
}

}  // namespace ricci::cuda
