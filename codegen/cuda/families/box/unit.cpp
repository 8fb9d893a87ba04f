#include "codegen/cuda/families/box/unit.hpp"

#include <fmt/core.h>

#include "codegen/cuda/families/box/constants.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

/// The truncations within a stage all err the same way. While their worst case is under this, the error in norm stays
/// under the promised 5e-7 on skewed data too.
constexpr double most_stage_error = 30;

/// The longest sum of 16-bit factors that is left to the tensor cores alone. Their bias grows with its length.
constexpr std::int64_t most_terms_in_place = 256;

bool is_complex(DType type) { return ir::class_of(type) == ir::TypeClass::complex; }

bool is_load_of(const Factor& factor, DType type) {
  return uncast(factor).type == type && std::holds_alternative<ir::Loaded>(uncast(factor).node);
}

bool is_exact_in_tf32(const Factor& factor) {
  const DType type = factor.operand.type;
  return factor.kind == Factor::Kind::plain && (ricci::size_of(type) == 1 || ir::is_half_float(type));
}

/// Errors are in units of 2^-23 of the sum of magnitudes. The pieces cost 5, and each ordinary addition a half. An mma
/// truncates each of its 8 terms, and then its result, to the largest of them and the sum so far. That costs nothing
/// while the sum has only products of low pieces.
bool keeps_promise(const Unit& unit, std::int64_t turns, std::int64_t steps, std::int64_t terms, const Target& target) {
  // A complex unit starts afresh in every turn.
  const std::int64_t truncations = unit.is_complex ? divide_up(unit.left_parts * unit.right_parts, 2) : 3 * turns - 2;
  const std::int64_t additions = (unit.is_complex ? turns - 1 : 0) + steps - 1;
  const double stage_error = target.mma_error * static_cast<double>(truncations);
  const double worst = 5.25 + stage_error + 0.5 * static_cast<double>(additions);
  return stage_error <= most_stage_error && worst <= static_cast<double>(terms + 4);
}

std::string part_source(const Unit& unit, const Target& target) {
  if (unit.element == DType::f64) return fmt::format("F64Unit<{}>", target.f64_mma_rows);
  if (unit.element == DType::f32) return fmt::format("Tf32Unit<{}>", unit.passes > 1);
  return fmt::format("HalfUnit<{}, {}>", to_string(unit.element), unit.sums_in_place);
}

}  // namespace

std::optional<Unit> unit_for(const Nest& nest, const Product& product, const Settings& settings) {
  const std::int64_t terms = volume(nest.summed, nest.extents);
  if (!product.is_bilinear || terms < 8) return {};
  Unit unit{.element = ir::part_type(nest.type()), .is_complex = is_complex(nest.type())};
  if (unit.is_complex) {
    unit.left_parts = is_complex(uncast(product.left).type) ? 2 : 1;
    unit.right_parts = is_complex(uncast(product.right).type) ? 2 : 1;
  }
  if (unit.element == DType::f64 && settings.target.f64_mma_flops_per_second > 0) {
    unit.sums_in_place = true;
    return unit;
  }
  if (unit.element != DType::f32) return {};
  for (const DType half : {DType::bf16, DType::f16}) {
    if (!unit.is_complex && is_load_of(product.left, half) && is_load_of(product.right, half)) {
      return Unit{.element = half, .sums_in_place = terms <= most_terms_in_place && !nest.is_dynamic(nest.summed)};
    }
  }
  const bool is_exact = is_exact_in_tf32(product.left) && is_exact_in_tf32(product.right);
  unit.passes = nest.precision() == Precision::tf32 || is_exact ? 1 : 3;
  return unit;
}

bool allows_stages(const Unit& unit, std::int64_t depth, std::int64_t steps, std::int64_t terms, const Target& target) {
  const std::int64_t turns = divide_up(depth, unit.depth());
  const std::int64_t most_turns = unit.sums_in_place ? 8 : unit.element == DType::f32 ? 6 : 4;
  return turns <= most_turns && (unit.passes == 1 || keeps_promise(unit, turns, steps, terms, target));
}

double tile_cycles(const Unit& unit, const Target& target) {
  // On 16 bits an mma is twice as deep in the same time.
  const double rate = unit.element == DType::f64
                          ? fitted.f64_mma_efficiency * target.f64_mma_flops_per_second
                          : (unit.is_complex ? fitted.complex_mma_efficiency : fitted.real_mma_efficiency) *
                                target.tf32_flops_per_second;
  return static_cast<double>(unit.instructions() * 2 * 16 * 8 * 8) /
         (rate / target.multiprocessors / target.clock_hertz);
}

std::string to_source(const Unit& unit, const Target& target) {
  if (!unit.is_complex) return part_source(unit, target);
  return fmt::format("ComplexUnit<{}, {}, {}>", part_source(unit, target), unit.left_parts > 1, unit.right_parts > 1);
}

}  // namespace ricci::cuda::box
