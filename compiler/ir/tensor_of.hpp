#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/program.hpp"

namespace ricci::ir {

/// An input or an output, from a spec that has been validated.
inline Tensor tensor_of(const Spec& given, std::string name, Role role, std::size_t position) {
  const Spec spec = normalize(given);
  Tensor tensor{std::move(name), role, position, spec.dtype, {}, strides_of(spec), spec.alignment};
  for (const std::int64_t extent : spec.shape) tensor.shape.push_back({extent});
  return tensor;
}

}  // namespace ricci::ir
