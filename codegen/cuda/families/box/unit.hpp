#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/nest.hpp"
#include "codegen/cuda/nest/product.hpp"

namespace ricci::cuda::box {

/// How the tensor cores multiply a product's factors. It is the host's twin of a unit in device/mma.cuh.
struct Unit {
  DType element = DType::f32;   ///< What the instruction takes. f32 stands for tf32.
  bool is_complex = false;      ///< Whether the sums are.
  std::int64_t left_parts = 1;  ///< 2 if the factor has an imaginary part.
  std::int64_t right_parts = 1;
  std::int64_t passes = 1;
  bool sums_in_place = false;

  /// The elements in a word of a fragment.
  std::int64_t packing() const { return size_of(element) == 2 ? 2 : 1; }

  std::int64_t depth() const { return 8 * packing(); }

  /// For one tile and one pair of fragments.
  std::int64_t instructions() const { return left_parts * right_parts * passes; }
};

/// Gives nothing if the tensor cores cannot work out the product, or would gain nothing.
std::optional<Unit> unit_for(const Nest& nest, const Product& product, const Settings& settings);

/// Whether a sum of `terms` may go in `steps` stages of this depth. In full precision, they must keep its promise.
bool allows_stages(const Unit& unit, std::int64_t depth, std::int64_t steps, std::int64_t terms, const Target& target);

/// The cycles that a multiprocessor's tensor cores spend on one tile and one pair of fragments.
double tile_cycles(const Unit& unit, const Target& target);

/// The unit as a type of the kernel library.
std::string to_source(const Unit& unit, const Target& target);

/// With this many terms, a split f32 product keeps the promise on any stages that `allows_stages` takes for some sum.
inline constexpr std::int64_t terms_for_any_stages = 72;

}  // namespace ricci::cuda::box
