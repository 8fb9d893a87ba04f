#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/model/target.hpp"
#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cuda {

/// What the optimiser is to know of a target.
compiler::CostModel cost_model(const Target& target);

/// The implementation that the cost model expects to be fastest.
codegen::Implementation generate(const ir::Kernel& kernel, const Settings& settings);

/// One family's implementations, fastest first; none if it declines. A family that searches keeps the `breadth` best
/// of each kind.
std::vector<codegen::Implementation> alternatives(const ir::Kernel& kernel, const Settings& settings, Family family,
                                                  std::size_t breadth);

/// At most `count` different implementations that are worth timing: first that of `generate`, then each family's best,
/// and then the others, fastest first.
std::vector<codegen::Implementation> shortlist(const ir::Kernel& kernel, const Settings& settings, std::size_t count);

/// A file of the kernel library, which generated source includes by name.
struct DeviceHeader {
  const char* name;
  const char* text;
};

std::span<const DeviceHeader> device_headers();

}  // namespace ricci::cuda
