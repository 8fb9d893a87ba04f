#include "codegen/cuda/cost.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "compiler/ir/types.hpp"

namespace ricci::cuda {
namespace {

constexpr double sector = 32;
constexpr double line = 128;

/// Each run costs memory as much as this many more bytes would.
constexpr double read_run_overhead = 24;
constexpr double write_run_overhead = 24;

/// The aligned units that a run touches, if it starts at a random multiple of the largest power of two in its length.
double units_touched(double bytes, double unit) {
  const auto length = static_cast<std::int64_t>(bytes);
  return (bytes + unit - std::min(unit, static_cast<double>(length & -length))) / unit;
}

}  // namespace

double Runs::sector_bytes() const { return count * sector * units_touched(bytes, sector); }

double Runs::lines() const { return count * units_touched(bytes, line); }

Runs runs_in(const Operand& operand, const PerAxis& box) {
  std::int64_t length = 1;
  double count = 1;
  for (const ir::AxisId axis : operand.order) {
    if (std::abs(operand.strides[axis]) == length) {
      length *= box[axis];
    } else {
      count *= static_cast<double>(box[axis]);
    }
  }
  return {count, static_cast<double>(length * operand.element_bytes())};
}

double memory_seconds(const Nest& nest, const PerAxis& box, const Target& target) {
  double footprint = 0;
  double charged = 0;
  const auto charge = [&](const Operand& operand, double overhead) {
    const double bytes = bytes_of(operand, nest.extents);
    footprint += bytes;
    charged += bytes * (1 + overhead / runs_in(operand, box).bytes);
  };
  for (const Operand& input : nest.inputs) charge(input, read_run_overhead);
  charge(nest.output, write_run_overhead);
  // Each half of the L2 cache keeps its own copy of what its multiprocessors read.
  return footprint < target.cache_bytes / 2 ? footprint / target.cache_bytes_per_second
                                            : charged / target.memory_bytes_per_second;
}

std::int64_t blocks_by_shared_memory(std::int64_t bytes, const Target& target) {
  constexpr std::int64_t reserved_bytes = 1024;  // For each block, by the driver.
  return (target.shared_bytes + reserved_bytes) / (bytes + reserved_bytes);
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

double blocks_seconds(double blocks, double cycles, const Target& target, std::int64_t together) {
  return std::ceil(blocks / static_cast<double>(target.multiprocessors * together)) * cycles / target.clock_hertz;
}

double overlapped(std::initializer_list<double> seconds) {
  double cubes = 0;
  for (const double part : seconds) cubes += part * part * part;
  return launch_seconds + std::cbrt(cubes);
}

}  // namespace ricci::cuda
