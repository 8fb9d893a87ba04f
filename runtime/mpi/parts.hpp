#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/mpi/agree.hpp"

namespace ricci::mpi {

/// Some of the elements of a tensor.
struct Window {
  Spec spec{};
  std::int64_t offset = 0;  ///< In elements.

  Tensor of(const Tensor& tensor) const { return tensor.as_strided(spec.shape, spec.strides, offset); }
};

/// An einsum on windows of the operands, whose result is one term of a window of the whole result.
struct Part {
  std::vector<Window> inputs{};
  Window output{};
};

/// The one part of a rank that has shards, or none if they are empty. `inputs` are its own.
std::vector<Part> part_for_shards(const Whole& whole, int rank, std::span<const Spec> inputs, const Spec& result);

/// A rank's share of the parts that these labels are cut into.
std::vector<Part> deal_parts(const Whole& whole, const Communicator& peers, std::span<const Slice> cuts,
                             std::span<const Spec> inputs, const Spec& result);

}  // namespace ricci::mpi
