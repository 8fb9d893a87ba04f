#include "ricci/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "compiler/support/names.hpp"

namespace ricci {
namespace {

// Both in the order of `DType`.
constexpr std::array<std::string_view, 15> names = {"bool", "i8",  "i16",  "i32", "i64", "u8",  "u16", "u32",
                                                    "u64",  "f16", "bf16", "f32", "f64", "c64", "c128"};
constexpr std::array<std::size_t, names.size()> sizes = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};

/// A 16-bit float in IEEE 754's layout.
template <int FractionBits>
struct Format {
  static constexpr int sign = 0x8000;
  static constexpr int implicit_one = 1 << FractionBits;
  static constexpr int infinity = sign - implicit_one;
  static constexpr int least_exponent = 2 - (1 << (14 - FractionBits));

  /// Rounds once, straight from the double: going through a float would round twice.
  static std::uint16_t encode(double value) {
    const double magnitude = std::abs(value);
    int bits = std::isnan(value) ? infinity + (implicit_one / 2) : infinity;
    if (std::isfinite(value)) {
      const int exponent = std::max(std::ilogb(magnitude), least_exponent);
      const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, FractionBits - exponent)));
      // The significand's leading one, and any carry out of it, add themselves to the exponent's field.
      bits = std::min(((exponent - least_exponent) * implicit_one) + significand, infinity);
    }
    return static_cast<std::uint16_t>(std::signbit(value) ? sign + bits : bits);
  }

  static float decode(std::uint16_t bits) {
    const int magnitude = bits % sign;
    const int scale = std::max((magnitude / implicit_one) - 1, 0);
    float value = magnitude == infinity ? INFINITY : NAN;
    if (magnitude < infinity) {
      value = std::ldexp(static_cast<float>(magnitude - (scale * implicit_one)), scale + least_exponent - FractionBits);
    }
    return bits >= sign ? -value : value;
  }
};

}  // namespace

std::size_t size_of(DType dtype) { return sizes.at(static_cast<std::size_t>(dtype)); }

std::string_view to_string(DType dtype) { return names.at(static_cast<std::size_t>(dtype)); }

DType parse_dtype(std::string_view name) { return parse_name<DType>(name, names, ErrorKind::type, "element type"); }

Float16::Float16(double value) : bits(Format<10>::encode(value)) {}

Float16::operator float() const { return Format<10>::decode(bits); }

BFloat16::BFloat16(double value) : bits(Format<7>::encode(value)) {}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace ricci
