#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/nest.hpp"
#include "codegen/cuda/nest/product.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda {

/// Builds an implementation routine by routine, handing out its scratch memory. The routines that only prepare or
/// finish a family's work are kernels in their own right, and go to whichever family suits them.
class Assembly {
 public:
  using AddPart = std::function<void(const Nest&)>;

  explicit Assembly(const Settings& settings)
      : settings_(&settings), implementation_{.scratch_bytes = settings.scratch_start} {}

  const Settings& settings() const { return *settings_; }

  /// The predicted time of the routines so far.
  double seconds() const { return implementation_.predicted_seconds; }

  void add(codegen::Routine routine, double seconds);

  /// Adds the best routines for a kernel that takes no scratch memory of its own.
  void add_helper(const BoundKernel& bound);

  /// The same for one that may take what is left.
  void add_kernel(const BoundKernel& bound);

  /// The offset of some new scratch memory.
  std::int64_t allocate(const ir::Size& bytes);

  /// What the limit on scratch memory still allows; negative once it is passed.
  std::int64_t scratch_left() const { return settings_->scratch_limit - implementation_.scratch_bytes; }

  /// Adds a routine that stores a value of some kernel in scratch memory, dense in `order`, and returns its offset.
  std::int64_t store(BoundKernel bound, const ir::Scalar& value, const Axes& order);

  /// Adds a routine that stores one factor of the nest's product as a `Table`, in the order of its groups, and
  /// has both read that instead. `lines` are the factor's rows or columns. It is stored in its own type, or else in
  /// `narrow`, from which it must be a cast.
  void store_factor(Nest& nest, Product& product, Factor Product::* factor, const Axes& lines,
                    std::optional<DType> narrow = {});

  /// Stores both factors of a bilinear product, with one more position on the fastest axis of their sum, which holds
  /// zeros. The kernel must have no other reduction.
  void store_padded_factors(Nest& nest, const Product& product);

  /// Adds a sum that `splits` blocks share. `add_part` gets the nest that each is to work out a part of, whose outputs
  /// are the first of `splits` dense copies, and adds its routine. With one split, that is just `nest`.
  void add_split_sum(const Nest& nest, std::int64_t splits, const AddPart& add_part);

  /// The same, given the nest of the parts: one that stores `partial_sums` of the whole.
  void add_parts(const Nest& whole, Nest part, std::int64_t parts, const AddPart& add_part);

  /// Adds a nest of one output that is better made in another order. `add_part` gets the nest that stores it in scratch
  /// memory, dense in `order`, and a copy follows.
  void add_reordered(const Nest& nest, const Axes& order, const AddPart& add_part);

  codegen::Implementation take() { return std::move(implementation_); }

 private:
  void add_best(const BoundKernel& bound, std::int64_t scratch_limit);

  const Settings* settings_;
  codegen::Implementation implementation_;
};

/// The kernel that stores each of the nest's sums as it is, dense in `order`, and leaves unreduced any summed axes
/// that `order` has. `add_parts` gives the stores their place in scratch memory.
BoundKernel partial_sums(const Nest& nest, const Axes& order);

/// The most splits, up to `wanted`, that leave none of them without one of the `steps` and whose copies of the sums
/// fit in `scratch_limit`.
std::int64_t feasible_splits(const Nest& nest, std::int64_t wanted, std::int64_t steps, std::int64_t scratch_limit);

/// The distance between the parts' copies of an output, in elements.
ir::Size split_stride(const Nest& part, std::int64_t parts);

}  // namespace ricci::cuda
