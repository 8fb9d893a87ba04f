// The scalar functions that kernels call. Each rests on the C library's, in a wider type where that is what keeps a
// formula from overflowing or from losing bits.
#include "runtime/cpu/kernels/library.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "codegen/cpu/llvm/symbols.hpp"

namespace ricci::cpu {
namespace {

using F = ir::Function;
using Symbols = std::map<std::string, void*>;

template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

template <class Part, class Number>
Number read(const Part* row, std::int32_t lanes) {
  if constexpr (std::is_arithmetic_v<Number>) {
    return row[0];
  } else {
    return {row[0], row[lanes]};
  }
}

/// Applies `Formula` to each lane, with the arguments converted to `Number`.
template <class Part, class Number, class Formula>
void for_lanes(void* rows, std::int32_t lanes) {
  constexpr int parts = std::is_arithmetic_v<Number> ? 1 : 2;
  for (std::int32_t lane = 0; lane < lanes; ++lane) {
    Part* row = static_cast<Part*>(rows) + lane;
    const auto result = [&] {
      if constexpr (std::is_invocable_v<Formula, Number>) {
        return Formula{}(read<Part, Number>(row, lanes));
      } else {
        return Formula{}(read<Part, Number>(row, lanes), read<Part, Number>(row + parts * lanes, lanes));
      }
    }();
    if constexpr (std::is_arithmetic_v<decltype(result)>) {
      row[0] = static_cast<Part>(result);
    } else {
      row[0] = static_cast<Part>(result.real());
      row[lanes] = static_cast<Part>(result.imag());
    }
  }
}

/// Gives a function that defines a symbol by a formula of one or two `Number`s.
template <class Part, class Number>
auto definer(Symbols& symbols, DType type) {
  return [&symbols, type]<class Formula>(F function, Formula) {
    LibraryFunction* address = for_lanes<Part, Number, Formula>;
    symbols[library_symbol(function, type)] = reinterpret_cast<void*>(address);
  };
}

template <class Number>
Number power_by_squaring(Number base, std::uint64_t exponent) {
  Number power = exponent % 2 == 1 ? base : Number{1};
  while ((exponent /= 2) != 0) {
    base *= base;
    if (exponent % 2 == 1) power *= base;
  }
  return power;
}

template <class T>
void define_integers(Symbols& symbols) {
  definer<T, T>(symbols, dtype_of<T>)(F::pow, [](T base, T exponent) -> std::uint64_t {
    if (std::cmp_less(exponent, 0) && base != 1 && base != static_cast<T>(-1)) return 0;
    return power_by_squaring(static_cast<std::uint64_t>(base), static_cast<std::uint64_t>(exponent));
  });
}

template <class T>
T modulo(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(T{0}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
T floor_divide(T a, T b) {
  if (b == 0) return a / b;
  const T rest = std::fmod(a, b);
  const T quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(T{0}, a / b);
  const T whole = std::floor(quotient);
  return quotient - whole > T{0.5} ? whole + 1 : whole;
}

template <class T>
T softplus(T x) {
  return std::max(x, T{0}) + std::log1p(std::exp(-std::abs(x)));
}

/// `x` times a factor that falls to 0 faster than `x` grows.
template <class T>
T gated(T x, T gate) {
  return gate == 0 ? -T{0} : x * gate;
}

// The formula that is one call of the standard function of the same name.
#define RICCI_UNARY(name) F::name, [](Number x) { return std::name(x); }
#define RICCI_BINARY(name) F::name, [](Number x, Number y) { return std::name(x, y); }

/// The functions that kernels call for both real and complex numbers.
template <class Part, class Number>
void define_elementary(Symbols& symbols, DType type) {
  const auto define = definer<Part, Number>(symbols, type);
  define(RICCI_UNARY(log));
  define(RICCI_UNARY(log10));
  define(RICCI_UNARY(tan));
  define(RICCI_UNARY(asin));
  define(RICCI_UNARY(acos));
  define(RICCI_UNARY(atan));
  define(RICCI_UNARY(sinh));
  define(RICCI_UNARY(cosh));
  define(RICCI_UNARY(asinh));
  define(RICCI_UNARY(acosh));
  define(RICCI_UNARY(atanh));
}

template <class Number>
void define_floats(Symbols& symbols) {
  define_elementary<Number, Number>(symbols, dtype_of<Number>);
  const auto define = definer<Number, Number>(symbols, dtype_of<Number>);
  define(RICCI_UNARY(exp2));
  define(RICCI_UNARY(expm1));
  define(RICCI_UNARY(log2));
  define(RICCI_UNARY(log1p));
  define(RICCI_UNARY(erf));
  define(RICCI_BINARY(pow));
  define(RICCI_BINARY(hypot));
  define(RICCI_BINARY(atan2));
  define(RICCI_BINARY(fmod));
  define(RICCI_BINARY(remainder));
  define(F::arg, [](Number x) { return std::atan2(Number{0}, x); });
  define(F::modulo, [](Number a, Number b) { return modulo(a, b); });
  define(F::floor_divide, [](Number a, Number b) { return floor_divide(a, b); });
  define(F::softsign, [](Number x) { return std::isinf(x) ? std::copysign(Number{1}, x) : x / (1 + std::abs(x)); });
}

template <class Part, class Number = Wider<Part>>
void define_widened_floats(Symbols& symbols) {
  const auto define = definer<Part, Number>(symbols, dtype_of<Part>);
  define(RICCI_UNARY(cbrt));
  define(RICCI_UNARY(erfc));
  define(F::softplus, [](Number x) { return softplus(x); });
  define(F::mish, [](Number x) { return gated(x, std::tanh(softplus(x))); });
  define(F::gelu, [](Number x) { return gated(x, std::erfc(-x / std::numbers::sqrt2_v<Number>) / 2); });
}

template <class T>
std::complex<T> sign(std::complex<T> z) {
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  if (std::isinf(z.real()) && std::isinf(z.imag())) return {nan, nan};
  if (std::isinf(z.real())) return {std::copysign(T{1}, z.real()), 0};
  if (std::isinf(z.imag())) return {0, std::copysign(T{1}, z.imag())};
  return z == T{0} ? T{0} : z / std::abs(z);
}

template <class T>
std::complex<T> pow(std::complex<T> z, std::complex<T> w) {
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  if (w == T{0}) return 1;
  if (z == T{0}) return w.real() > 0 ? std::complex<T>() : std::complex(nan, nan);
  // Products are exact where they can be, as for i^2.
  if (w == std::rint(w.real()) && std::abs(w.real()) < 100) {
    const std::complex<T> power = power_by_squaring(z, static_cast<std::uint64_t>(std::abs(w.real())));
    if (std::isnormal(std::norm(power))) return w.real() > 0 ? power : T{1} / power;
  }
  return std::exp(w * std::log(z));
}

template <class Part, class Number = std::complex<double>>
void define_complexes(Symbols& symbols) {
  define_elementary<Part, Number>(symbols, dtype_of<std::complex<Part>>);
  const auto define = definer<Part, Number>(symbols, dtype_of<std::complex<Part>>);
  define(RICCI_UNARY(abs));
  define(RICCI_UNARY(arg));
  define(RICCI_UNARY(sqrt));
  define(RICCI_UNARY(sin));
  define(RICCI_UNARY(cos));
  define(RICCI_UNARY(exp));
  define(RICCI_UNARY(tanh));
}

template <class Part, class Number = std::complex<Wider<Part>>>
void define_widened_complexes(Symbols& symbols) {
  const auto define = definer<Part, Number>(symbols, dtype_of<std::complex<Part>>);
  define(F::divide, [](Number a, Number b) { return a / b; });
  define(F::rcp, [](Number z) { return Number{1} / z; });
  define(F::rsqrt, [](Number z) { return Number{1} / std::sqrt(z); });
  define(F::sign, [](Number z) { return sign(z); });
  define(F::pow, [](Number z, Number w) { return cpu::pow(z, w); });
}

/// What LLVM calls in place of an instruction that the processor lacks.
template <class T>
void define_fallbacks(Symbols& symbols, const std::string& suffix) {
  const auto define = [&](const char* name, auto formula) {
    symbols[name + suffix] = reinterpret_cast<void*>(+formula);
  };
  define("fma", [](T a, T b, T c) { return std::fma(a, b, c); });
  define("ceil", [](T x) { return std::ceil(x); });
  define("floor", [](T x) { return std::floor(x); });
  define("trunc", [](T x) { return std::trunc(x); });
  define("round", [](T x) { return std::round(x); });
  define("rint", [](T x) { return std::rint(x); });
  define("sin", [](T x) { return std::sin(x); });
  define("cos", [](T x) { return std::cos(x); });
  define("sincos", [](T x, T* sine, T* cosine) {
    if constexpr (std::is_same_v<T, float>) {
      ::sincosf(x, sine, cosine);
    } else {
      ::sincos(x, sine, cosine);
    }
  });
}

template <class... T>
void define_powers(Symbols& symbols) {
  ((define_integers<T>(symbols), define_integers<std::make_unsigned_t<T>>(symbols)), ...);
}

template <class T>
void define_inexact(Symbols& symbols) {
  define_floats<T>(symbols);
  define_widened_floats<T>(symbols);
  define_complexes<T>(symbols);
  define_widened_complexes<T>(symbols);
  define_fallbacks<T>(symbols, std::is_same_v<T, float> ? "f" : "");
}

}  // namespace

Symbols library_symbols() {
  Symbols symbols;
  define_powers<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(symbols);
  define_inexact<float>(symbols);
  define_inexact<double>(symbols);
  return symbols;
}

}  // namespace ricci::cpu
