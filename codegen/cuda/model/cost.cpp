#include "codegen/cuda/model/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace {

constexpr std::int64_t sector = 32;
constexpr std::int64_t line_bytes = 128;

/// The shared memory that the driver adds to each block's.
constexpr std::int64_t reserved_bytes = 1024;

/// The kibibytes that a multiprocessor can set aside as shared memory, as far as it has them.
constexpr std::array<std::int64_t, 8> carve_outs = {8, 16, 32, 64, 100, 132, 164, 196};

/// The aligned units that a run touches, on average over the starts that its alignment allows.
double units_touched(const Runs& runs, std::int64_t unit) {
  const std::int64_t grain = std::min(unit, runs.alignment);
  return static_cast<double>(round_up(runs.bytes, grain) + unit - grain) / static_cast<double>(unit);
}

/// What memory is charged for each byte of the runs: short runs, and lines that are only partly used, cost more.
double memory_charge(const Runs& runs, bool is_written) {
  const auto bytes = static_cast<double>(runs.bytes);
  const double unused = units_touched(runs, line_bytes) * line_bytes - bytes;
  const double extra = is_written ? common.bytes_per_written_run + common.bytes_per_unwritten_byte * unused +
                                        common.bytes_per_ragged_run * runs.ragged() / runs.count
                                  : common.bytes_per_read_run + common.bytes_per_unread_byte * unused;
  return 1 + extra / bytes;
}

}  // namespace

PerAxis tile_of(const Nest& nest, const Axes& group, std::int64_t count, const Axes& other, std::int64_t other_count) {
  const PerAxis tile = covering(PerAxis(nest.extents.size(), 1), walk_over(group, nest.extents), count);
  return covering(tile, walk_over(other, nest.extents), other_count);
}

double Runs::sector_bytes() const { return count * sector * units_touched(*this, sector); }

double Runs::lines() const { return count * units_touched(*this, line_bytes); }

double Runs::ragged() const { return (bytes | alignment) % sector == 0 ? 0 : count; }

Runs runs_in(const Operand& operand, const PerAxis& tile, const PerAxis& extents) {
  std::int64_t length = 1;
  std::int64_t steps = line_bytes;  // Has the lowest bit of any step from one run's start to another's.
  double count = 1;
  std::int64_t last_stride = 0;
  double last_count = 1;
  for (const ir::AxisId axis : operand.order) {
    const std::int64_t stride = std::abs(operand.strides[axis]);
    const auto positions = static_cast<double>(tile[axis]);
    // The axes of a convolution's window overlap those of its output.
    if (stride <= length) {
      length += stride * (tile[axis] - 1);
      if (tile[axis] < extents[axis]) steps |= stride * tile[axis];
    } else if (stride == last_stride) {
      count *= (last_count + positions - 1) / last_count;
      last_count += positions - 1;
    } else {
      count *= positions;
      steps |= stride;
      last_stride = stride;
      last_count = positions;
    }
  }
  return {count, length * operand.element_bytes(), (steps & -steps) * operand.element_bytes()};
}

double cache_seconds(double loaded_bytes, double ragged_runs, const Target& target) {
  return (loaded_bytes / common.cache_load_efficiency + common.cache_bytes_per_ragged_run * ragged_runs) /
         target.cache_bytes_per_second;
}

double memory_seconds(const Nest& nest, const PerAxis& tile, const Target& target, std::optional<Mirror> mirror) {
  double footprint = 0;
  double charged = 0;
  const auto charge = [&](const Operand& operand, bool is_written) {
    footprint += operand.bytes;
    charged += operand.bytes * memory_charge(runs_in(operand, tile, nest.extents), is_written);
  };
  for (const Operand& input : nest.inputs) {
    if (!is_cached(nest, input, mirror, target)) charge(input, false);
  }
  for (const Operand& output : nest.outputs) charge(output, true);
  // Each half of the L2 cache keeps its own copy of what its multiprocessors read.
  return footprint < target.cache_bytes / 2 ? footprint / target.cache_bytes_per_second
                                            : charged / target.memory_bytes_per_second;
}

std::int64_t blocks_by_shared_memory(std::int64_t bytes, const Target& target) {
  return (target.shared_bytes + reserved_bytes) / (bytes + reserved_bytes);
}

double l1_cycles(double lines, std::int64_t shared_bytes, std::int64_t blocks, const Target& target) {
  const auto* const least =
      std::ranges::lower_bound(carve_outs, divide_up(blocks * (shared_bytes + reserved_bytes), 1024));
  const std::int64_t carved = least == carve_outs.end() ? target.shared_bytes + reserved_bytes : *least * 1024;
  return lines * line_bytes * common.line_holding_cycles / real(target.unified_bytes - carved);
}

std::int64_t warps_by_registers(std::int64_t registers) {
  // Each of the four schedulers has its own quarter of them.
  return registers > 255 ? 0 : 4 * (512 / round_up(registers, 8));
}

double multiply_add_cycles(DType type, const Target& target) {
  const double parts = ir::class_of(type) == ir::TypeClass::complex ? 4 : 1;
  switch (ir::part_type(ir::arithmetic_type(type))) {
    case DType::f32:
      return parts;
    case DType::f64:
      return parts * 2 * 128 * target.multiprocessors * target.clock_hertz / target.f64_flops_per_second;
    default:
      return ricci::size_of(type) == 8 ? 8 : 2;
  }
}

double issue_cycles(const Operations& operations, const Target& target) {
  return std::max(operations.plain + operations.f64, operations.f64 * multiply_add_cycles(DType::f64, target));
}

std::int64_t most_copies(const Body& body) {
  constexpr double most_unrolled_operations = 2048;
  const double operations = std::max(body.operations.plain + body.operations.f64, 1.0);
  return std::max<std::int64_t>(static_cast<std::int64_t>(most_unrolled_operations / operations), 1);
}

double blocks_seconds(double blocks, double cycles, const Target& target, std::int64_t together) {
  return std::ceil(blocks / static_cast<double>(target.multiprocessors * together)) * cycles / target.clock_hertz;
}

double overlapped(std::initializer_list<double> seconds) {
  double sum = 0;
  for (const double part : seconds) sum += std::pow(part, common.overlap_exponent);
  return common.launch_seconds + std::pow(sum, 1.0 / common.overlap_exponent);
}

}  // namespace ricci::cuda
