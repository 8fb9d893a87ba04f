#pragma once

#include <cstdint>
#include <functional>

#include "codegen/cuda/generate.hpp"
#include "codegen/cuda/nest.hpp"
#include "codegen/cuda/product.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda {

/// Builds an implementation routine by routine, handing out its scratch memory. The routines that only prepare or
/// finish a family's work are kernels in their own right, and go to whichever family suits them.
class Assembly {
 public:
  explicit Assembly(const Settings& settings) : settings_(&settings) {}

  const Settings& settings() const { return *settings_; }

  /// The predicted time of the routines so far.
  double seconds() const { return implementation_.predicted_seconds; }

  void add(codegen::Routine routine, double seconds);

  /// The offset of some new scratch memory.
  std::int64_t allocate(std::int64_t bytes);

  /// What the limit on scratch memory still allows; negative once it is passed.
  std::int64_t scratch_left() const { return settings_->scratch_limit - implementation_.scratch_bytes; }

  /// Adds a copy of a factor's values into scratch memory, dense in `order`, and returns the factor that reads it.
  Factor rearrange(const Factor& factor, const Axes& order, const PerAxis& extents);

  /// Adds a sum that `splits` blocks share. `add_part` gets the nest that each is to work out a part of, whose output
  /// is the first of `splits` dense copies, and adds its routine. With one split, that is just `nest`.
  void add_split_sum(const Nest& nest, std::int64_t splits, const std::function<void(const Nest&)>& add_part);

  codegen::Implementation take() { return std::move(implementation_); }

 private:
  Operand dense_scratch(DType type, const Axes& order, const PerAxis& extents);
  void add_helper(const Nest& nest);

  const Settings* settings_;
  codegen::Implementation implementation_;
};

/// The most splits, up to `wanted`, that leave none of them without one of the `steps` and whose copies of the output
/// fit in `scratch_limit`.
std::int64_t feasible_splits(const Nest& nest, std::int64_t wanted, std::int64_t steps, std::int64_t scratch_limit);

/// The distance between the splits' copies of the output, in elements.
std::int64_t split_stride(const Nest& nest, std::int64_t splits);

}  // namespace ricci::cuda
