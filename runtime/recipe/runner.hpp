#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "ricci/tensor.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// The bits of an i64 or an f64.
using Word = std::uint64_t;

/// One run of a plan, on tensors that are known to fit it.
struct Call {
  Device device;
  Stream stream;
  std::span<const Tensor> inputs;
  std::span<const Tensor> outputs;
  std::span<const Word> scalars;
  std::byte* workspace;
  std::span<const std::int64_t> extents{};       ///< The values of the parameters.
  std::span<const std::int64_t> slot_offsets{};  ///< Empty unless the recipe has slots.
  int threads = 0;
  std::span<const std::int64_t> folds{};  ///< The lists of a shape-free kernel.
  std::span<const std::int64_t>
      shifts{};  ///< For a slice of dynamic cuts: its bytes into each input, then each output.
};

/// Starts a recipe's launches. Many threads may call it at once.
using Runner = std::function<void(const Call&)>;

/// Room for a routine's arguments: the 4 KiB that every CUDA driver allows a kernel.
using ArgumentRecord = std::array<void*, 512>;

/// Writes all but a launch's tensor maps to `record`, and returns its arguments. `fault` is where `require` writes.
std::span<void*> fill_record(ArgumentRecord& record, const Launch& launch, const Call& call, std::int64_t blocks,
                             std::uint32_t* fault);

/// The blocks of a launch that has a grid.
std::int64_t count_blocks(const codegen::Grid& grid, std::span<const std::int64_t> extents);

/// The same for any launch. If its blocks loop, no more are started than keep this many multiprocessors busy.
std::int64_t count_blocks(const codegen::Geometry& geometry, std::span<const std::int64_t> extents,
                          int multiprocessors);

}  // namespace ricci::runtime
