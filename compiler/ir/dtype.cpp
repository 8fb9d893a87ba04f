#include "ricci/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "compiler/ir/types.hpp"
#include "compiler/support/names.hpp"

namespace ricci {
namespace {

/// A narrow float in IEEE 754's layout.
template <DType Type>
struct Format {
  static constexpr int fraction_bits = ir::info_of(Type).fraction_bits;
  static constexpr int sign = 1 << (fraction_bits + ir::info_of(Type).exponent_bits);
  static constexpr int implicit_one = 1 << fraction_bits;
  static constexpr bool has_infinities = ir::info_of(Type).has_infinities;
  static constexpr int infinity = sign - (has_infinities ? implicit_one : 1);  ///< Or else the NaN.
  static constexpr int least_exponent = 2 - (1 << (ir::info_of(Type).exponent_bits - 1));

  /// Rounds once, straight from the double: going through a float would round twice.
  static std::uint16_t encode(double value) {
    const double magnitude = std::abs(value);
    int bits = std::isnan(value) ? infinity | (implicit_one / 2) : infinity;
    if (std::isfinite(value)) {
      const int exponent = std::max(std::ilogb(magnitude), least_exponent);
      const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent)));
      // The significand's leading one, and any carry out of it, add themselves to the exponent's field.
      bits = std::min(((exponent - least_exponent) * implicit_one) + significand, infinity);
    }
    return static_cast<std::uint16_t>(std::signbit(value) ? sign + bits : bits);
  }

  static float decode(std::uint16_t bits) {
    const int magnitude = bits % sign;
    const int scale = std::max((magnitude / implicit_one) - 1, 0);
    float value = has_infinities && magnitude == infinity ? INFINITY : NAN;
    if (magnitude < infinity) {
      value =
          std::ldexp(static_cast<float>(magnitude - (scale * implicit_one)), scale + least_exponent - fraction_bits);
    }
    return bits >= sign ? -value : value;
  }
};

}  // namespace

std::size_t size_of(DType dtype) { return ir::info_of(dtype).bytes; }

std::string_view to_string(DType dtype) { return ir::info_of(dtype).name; }

DType parse_dtype(std::string_view name) {
  std::array<std::string_view, ir::type_table.size()> names;
  std::ranges::transform(ir::type_table, names.begin(), &ir::TypeInfo::name);
  return parse_name<DType>(name, names, ErrorKind::type, "element type");
}

Float16::Float16(double value) : bits(Format<DType::f16>::encode(value)) {}

Float16::operator float() const { return Format<DType::f16>::decode(bits); }

BFloat16::BFloat16(double value) : bits(Format<DType::bf16>::encode(value)) {}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

Float8E4M3::Float8E4M3(double value) : bits(static_cast<std::uint8_t>(Format<DType::e4m3>::encode(value))) {}

Float8E4M3::operator float() const { return Format<DType::e4m3>::decode(bits); }

Float8E5M2::Float8E5M2(double value) : bits(static_cast<std::uint8_t>(Format<DType::e5m2>::encode(value))) {}

Float8E5M2::operator float() const { return Format<DType::e5m2>::decode(bits); }

}  // namespace ricci
