#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/cuda/nest/product.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda::gemm {

/// How TMA takes one step of a tile straight from a factor of 16-bit floats.
struct TmaLayout {
  codegen::TensorMap map{};
  std::vector<std::string> corner{};  ///< Of the box on each dimension, from `batch`, `line`, `depth` and `arguments`.
  bool along_lines = false;           ///< Whether the 128 bytes that stay together are lines rather than depth.
};

/// There is none unless each tile is a box of the tensor, whose strides TMA can follow.
std::optional<TmaLayout> find_tma_layout(const Operand& operand, const Product& product, const Axes& lines,
                                         std::int64_t tile_lines, const ir::Kernel& kernel);

}  // namespace ricci::cuda::gemm
