#include "runtime/operations/functions.hpp"

#include <array>
#include <string_view>

#include "compiler/support/fail.hpp"

namespace ricci::operations {
namespace {

using F = ir::Function;

// Each is in the order of its enumeration.
constexpr auto unary = std::to_array<std::optional<F>>(
    {std::nullopt, F::abs,    F::abs2,    F::neg,   F::sign,     F::rcp,     F::conj,  F::real,     F::imag,
     F::arg,       F::sqrt,   F::rsqrt,   F::cbrt,  F::exp,      F::exp2,    F::expm1, F::log,      F::log2,
     F::log10,     F::log1p,  F::sin,     F::cos,   F::tan,      F::asin,    F::acos,  F::atan,     F::sinh,
     F::cosh,      F::tanh,   F::asinh,   F::acosh, F::atanh,    F::ceil,    F::floor, F::trunc,    F::round,
     F::rint,      F::lround, F::llround, F::erf,   F::erfc,     F::isnan,   F::isinf, F::isfinite, F::relu,
     F::sigmoid,   F::gelu,   F::swish,   F::mish,  F::softplus, F::softsign});
constexpr std::array binary{F::add,     F::multiply,   F::subtract, F::divide,        F::floor_divide, F::modulo,
                            F::less,    F::less_equal, F::greater,  F::greater_equal, F::equal,        F::not_equal,
                            F::complex, F::min,        F::max,      F::copysign,      F::pow,          F::hypot,
                            F::atan2,   F::fmod,       F::remainder};
constexpr std::array combiners{F::add, F::multiply, F::max, F::min};

static_assert(unary.size() == static_cast<std::size_t>(Unary::softsign) + 1);
static_assert(binary.size() == static_cast<std::size_t>(Binary::remainder) + 1);

template <class Table, class Enum>
auto look_up(const Table& table, Enum value, std::string_view type) {
  const auto index = static_cast<std::size_t>(value);
  if (index >= table.size()) fail(ErrorKind::argument, "{} is not a value of ricci::{}", index, type);
  return table[index];
}

}  // namespace

std::optional<ir::Function> function_of(Unary op) { return look_up(unary, op, "Unary"); }
ir::Function function_of(Binary op) { return look_up(binary, op, "Binary"); }
ir::Function function_of(Combiner combiner) { return look_up(combiners, combiner, "Combiner"); }

}  // namespace ricci::operations
