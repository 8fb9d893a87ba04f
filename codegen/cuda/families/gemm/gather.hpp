// What the gemm family does to a factor on its way to the tensor cores, in place of storing it first.
#pragma once

#include <cstdint>
#include <optional>

#include "codegen/cuda/nest/product.hpp"

namespace ricci::cuda::gemm {

/// A right factor that data pick from a stack of matrices, one for each entry of the batch, as a router picks experts.
struct Gather {
  Operand first{};          ///< The first of the stack.
  std::int64_t stride = 0;  ///< From one to the next, in elements.
  ir::Scalar position{};    ///< In the stack, as an i32. It is -1 where the factor is 0.
};

std::optional<Gather> as_gather(const Nest& nest, const Product& product);

/// What a left factor that is a guarded load adds to a plain one: see ir::GuardedLoad.
struct Guard {
  ir::Scalar holds{};
  ir::Scalar shift{};
};

/// Makes such a factor the plain load. Its operand then allows only accesses along which the guard is the same.
std::optional<Guard> take_guard(const Nest& nest, Factor& factor);

/// If a factor is worked out from a tensor of bytes that has all its axes, makes it that load. It returns the value, in
/// f32 and not yet rounded.
std::optional<ir::Scalar> take_widening(const Nest& nest, Factor& factor);

}  // namespace ricci::cuda::gemm
