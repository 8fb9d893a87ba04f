#pragma once

#include <cstdint>
#include <string_view>

#pragma GCC visibility push(default)
namespace ricci {

/// How much accuracy a contraction in f32 or c64 may trade for speed.
enum class Precision : std::uint8_t {
  full,  ///< Each element is within (K + 4) * 2^-23 * sum(|a| |b|), over the whole exponent range.
  fast,  ///< f32 accuracy in norm; elements far below the largest of their row may lose bits.
  tf32,  ///< Operands may be rounded to 10 mantissa bits.
};

std::string_view to_string(Precision precision);

/// The precision with this name. Throws for any other text.
Precision parse_precision(std::string_view name);

}  // namespace ricci
#pragma GCC visibility pop
