#include "codegen/cpu/tile.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <set>
#include <span>

#include "codegen/cpu/parts.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {
namespace {

// A core starts two loads and two vector operations a cycle, and a sum waits for the one before it.
constexpr double operations_per_cycle = 2;
constexpr double latency_cycles = 4;
constexpr double loop_cycles = 1;

// What one more instruction must save to be worth compiling, and the most that one tile may have.
constexpr double cycles_per_compiled_instruction = 100;
constexpr double most_instructions = 400;

/// What evaluating a scalar expression takes.
struct Usage {
  std::set<std::size_t> loads{};
  double operations = 0;
  std::size_t part_bytes = 4;  ///< Of the widest type. Narrower ones mostly widen to this on the way.
};

void add_usage(Usage& usage, const ir::Scalar& scalar) {
  usage.part_bytes = std::max(usage.part_bytes, size_of(ir::part_type(scalar.type)));
  if (const auto* loaded = std::get_if<ir::Loaded>(&scalar.node)) usage.loads.insert(loaded->load);
  if (const auto* call = std::get_if<ir::Call>(&scalar.node)) {
    usage.operations += static_cast<double>(part_count(scalar.type) * part_count(scalar.type));
    for (const ir::Scalar& argument : call->arguments) add_usage(usage, argument);
  }
}

Usage usage_of(const ir::Scalar& scalar) {
  Usage usage;
  add_usage(usage, scalar);
  return usage;
}

/// The elements in one vector register.
std::int64_t register_lanes(const ir::Kernel& kernel, const Target& target) {
  Usage usage;
  for (const ir::Stage& stage : kernel.stages) add_usage(usage, stage.body);
  for (const ir::Store& store : kernel.stores) add_usage(usage, store.value);
  return target.vector_bytes / static_cast<std::int64_t>(usage.part_bytes);
}

struct Cost {
  double cycles = 0;
  double instructions = 0;
  double registers = 0;
};

/// Estimates what a kernel costs with one tile. It counts instructions, and knows nothing of caches.
class Estimator {
 public:
  Estimator(const ir::Kernel& kernel, const Tile& tile, std::int64_t lanes)
      : kernel_(kernel),
        tile_(tile),
        width_(tile.widths[tile.vector_axis]),
        vectors_(
            static_cast<double>(divide_up(static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(width_)), lanes))) {
    for (ir::AxisId axis = 0; axis < tile.widths.size(); ++axis) {
      if (axis != tile.vector_axis) points_ *= static_cast<double>(tile.widths[axis]);
    }
  }

  Cost total() const {
    Cost sum;
    const auto add = [&](const Cost& cost) {
      sum = {sum.cycles + cost.cycles, sum.instructions + cost.instructions, sum.registers + cost.registers};
    };
    for (const ir::Stage& stage : kernel_.stages) add(stage_cost(stage));
    for (const ir::Store& store : kernel_.stores) add(store_cost(store));
    sum.cycles = (sum.cycles + loop_cycles) * tiles(ir::parallel_axes(kernel_));
    return sum;
  }

 private:
  Cost stage_cost(const ir::Stage& stage) const {
    const Usage usage = usage_of(stage.body);
    const double totals = points_ * static_cast<double>(part_count(stage.body.type));
    const double arithmetic = points_ * vectors_ * std::max(usage.operations, 1.0);
    const double loads = load_instructions(usage);
    const double pass = std::max(std::max(arithmetic, loads) / operations_per_cycle + loop_cycles, latency_cycles);
    const bool across_lanes = std::ranges::count(stage.axes, tile_.vector_axis) > 0;
    const double finish =
        across_lanes ? totals * 2 * static_cast<double>(std::bit_width<std::uint64_t>(width_ - 1)) : 0;
    // Beside the totals, registers hold one row of one operand and one element of the other.
    const double operands = (vectors_ + 1) * static_cast<double>(part_count(stage.body.type));
    return {pass * tiles(stage.axes) + finish, arithmetic + loads + finish, totals * vectors_ + operands};
  }

  Cost store_cost(const ir::Store& store) const {
    const Usage usage = usage_of(store.value);
    const double loads = load_instructions(usage);
    const double stores = memory_instructions(store.access);
    const double arithmetic = points_ * vectors_ * usage.operations;
    return {stores + (loads + arithmetic) / operations_per_cycle, stores + loads + arithmetic, 0};
  }

  double load_instructions(const Usage& usage) const {
    double count = 0;
    for (const std::size_t load : usage.loads) count += memory_instructions(kernel_.loads[load]);
    return count;
  }

  /// A broadcast is one instruction, a dense vector one a register, and any other two an element.
  double memory_instructions(const ir::Access& access) const {
    const std::vector<std::int64_t>& strides = access.offset.coefficients;
    const std::int64_t stride = std::abs(strides[tile_.vector_axis]);
    double count = stride == 0 ? 1 : stride == 1 ? vectors_ : static_cast<double>(2 * width_ - 1);
    for (ir::AxisId axis = 0; axis < strides.size(); ++axis) {
      if (axis != tile_.vector_axis && strides[axis] != 0) count *= static_cast<double>(tile_.widths[axis]);
    }
    return count * static_cast<double>(part_count(kernel_.buffers[access.buffer].type));
  }

  double tiles(std::span<const ir::AxisId> axes) const {
    double count = 1;
    for (const ir::AxisId axis : axes) count *= static_cast<double>(tile_count(kernel_, tile_, axis));
    return count;
  }

  const ir::Kernel& kernel_;
  const Tile& tile_;
  std::int64_t width_;
  double vectors_;     ///< The registers that span the tile's vector axis.
  double points_ = 1;  ///< The positions on its other axes.
};

/// The axes worth unrolling: for each load of a stage, the longest parallel axis along which it can be used again.
std::set<ir::AxisId> reuse_axes(const ir::Kernel& kernel, ir::AxisId vector_axis) {
  constexpr std::size_t most_axes = 2;
  Usage usage;
  for (const ir::Stage& stage : kernel.stages) add_usage(usage, stage.body);
  std::set<ir::AxisId> found;
  for (const std::size_t load : usage.loads) {
    std::vector<ir::AxisId> axes = ir::parallel_axes(kernel);
    std::erase_if(axes, [&](ir::AxisId axis) {
      return axis == vector_axis || kernel.loads[load].offset.coefficients[axis] != 0;
    });
    if (axes.empty() || found.size() == most_axes) continue;
    found.insert(std::ranges::max(axes, {}, [&](ir::AxisId axis) { return kernel.axes[axis].value; }));
  }
  return found;
}

/// Each of the tiles with each of the widths on one axis.
std::vector<Tile> with_widths(const std::vector<Tile>& tiles, const ir::Kernel& kernel, ir::AxisId axis,
                              std::initializer_list<std::int64_t> widths) {
  std::vector<Tile> result;
  for (const std::int64_t width : widths) {
    for (Tile tile : tiles) {
      tile.widths[axis] = std::min(width, kernel.axes[axis].value);
      result.push_back(std::move(tile));
    }
    if (width >= kernel.axes[axis].value) break;
  }
  return result;
}

std::vector<Tile> candidates(const ir::Kernel& kernel, ir::AxisId vector_axis, std::int64_t lanes) {
  const Tile single{.vector_axis = vector_axis, .widths = std::vector<std::int64_t>(kernel.axes.size(), 1)};
  std::vector<Tile> tiles = with_widths({single}, kernel, vector_axis, {1, lanes, 2 * lanes, 4 * lanes});
  for (const ir::AxisId axis : reuse_axes(kernel, vector_axis)) {
    tiles = with_widths(tiles, kernel, axis, {1, 2, 3, 4, 5, 6, 8, 12});
  }
  return tiles;
}

/// Each axis that ends in a narrower tile doubles the code.
double code_copies(const ir::Kernel& kernel, const Tile& tile) {
  double copies = 1;
  for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    if (kernel.axes[axis].value % tile.widths[axis] != 0) copies *= 2;
  }
  return copies;
}

}  // namespace

Tile choose_tile(const ir::Kernel& kernel, const Target& target) {
  const std::int64_t lanes = register_lanes(kernel, target);
  Tile best;
  double best_score = std::numeric_limits<double>::infinity();
  for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    for (Tile& tile : candidates(kernel, axis, lanes)) {
      const Cost cost = Estimator(kernel, tile, lanes).total();
      const bool fits =
          cost.registers <= static_cast<double>(target.vector_registers) && cost.instructions <= most_instructions;
      const bool smallest = std::ranges::max(tile.widths) == 1;
      const double score =
          cost.cycles + cycles_per_compiled_instruction * cost.instructions * code_copies(kernel, tile);
      if ((fits || smallest) && score < best_score) {
        best_score = score;
        best = std::move(tile);
        best.cycles = cost.cycles;
      }
    }
  }
  return best;
}

std::int64_t tile_count(const ir::Kernel& kernel, const Tile& tile, ir::AxisId axis) {
  return divide_up(kernel.axes[axis].value, tile.widths[axis]);
}

}  // namespace ricci::cpu
