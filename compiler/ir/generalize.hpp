#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/ir/kernel.hpp"

namespace ricci::ir {

/// A kernel whose extents and strides are all parameters, and the values for which it does the work of a static one.
struct Generalized {
  Kernel kernel{};
  std::vector<std::int64_t> parameters{};
};

/// Axes of extent 1 are added up to one of a few ranks, so that products of the same types share a kernel. Nothing
/// unless the kernel is static, has one store and at most one reduction, has a few plain loads and no others, and has
/// few enough axes.
std::optional<Generalized> generalize(const Kernel& kernel);

}  // namespace ricci::ir
