// When a kernel reads one tensor in several orders, the L2 cache can serve all reads of an element but the first.
#pragma once

#include <optional>

#include "codegen/cuda/nest.hpp"
#include "codegen/cuda/target.hpp"

namespace ricci::cuda {

/// Two parallel axes that two inputs have exchanged, as in `A[i,j] + A[j,i]`. Each box then reads the same elements as
/// its mirror image, and can be run beside it: see device/mirror.cuh.
struct Mirror {
  ir::AxisId faster = 0;
  ir::AxisId slower = 0;
};

/// One that boxes of this size allow, and that spans too much memory for the cache to cover by itself.
std::optional<Mirror> find_mirror(const Nest& nest, const PerAxis& box, const Target& target);

/// Whether an earlier input reads the same elements as this one of the nest's, at about the same time.
bool is_cached(const Nest& nest, const Operand& input, std::optional<Mirror> mirror, const Target& target);

}  // namespace ricci::cuda
