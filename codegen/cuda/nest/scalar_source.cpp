#include "codegen/cuda/nest/scalar_source.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>

#include <array>
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

using F = ir::Function;

std::string number_source(double value) {
  if (std::isfinite(value)) return fmt::format("{:#}", value);
  return fmt::format("{}{}()", std::signbit(value) ? "-" : "", std::isnan(value) ? "not_a_number" : "infinity");
}

std::string integer_source(std::int64_t value, DType type) {
  // C++ has no literal for the least i64.
  if (type == DType::u64 || value == INT64_MIN) return fmt::format("{}ULL", static_cast<std::uint64_t>(value));
  return fmt::format("{}LL", value);
}

bool is_in_scalar_header(F function) { return function == F::add || function == F::multiply || function == F::cast; }

}  // namespace

std::string constant_source(const ir::Constant& constant, DType type) {
  const auto* number = std::get_if<std::complex<double>>(&constant.value);
  std::string literal;
  if (number == nullptr) {
    literal = integer_source(std::get<std::int64_t>(constant.value), type);
  } else if (ir::class_of(type) == ir::TypeClass::complex) {
    literal = fmt::format("c128{{{}, {}}}", number_source(number->real()), number_source(number->imag()));
  } else {
    literal = number_source(number->real());
  }
  return fmt::format("cast<{}>({})", type_source(type), literal);
}

std::string call_source(F function, DType type, std::span<const std::string> arguments) {
  ensure(function != F::require, "a kernel's emitter writes its checks");
  if (function == F::fence) return arguments.front();
  const std::string result_type = function == F::cast ? fmt::format("<{}>", type_source(type)) : "";
  return fmt::format("{}{}{}({})", is_in_scalar_header(function) ? "" : "math::", ir::name_of(function), result_type,
                     fmt::join(arguments, ", "));
}

std::vector<ir::Scalar> step_operands(F combiner, const ir::Scalar& term) {
  std::vector<ir::Scalar> factors = ir::fused_factors(combiner, term);
  return factors.empty() ? std::vector{term} : factors;
}

std::string step_source(F combiner, DType type, const std::string& total, std::span<const std::string> operands) {
  if (operands.size() == 1) return call_source(combiner, type, std::array{total, operands.front()});
  return fmt::format("multiply_add({}, {})", fmt::join(operands, ", "), total);
}

std::string_view header_of(F function, DType working_type) {
  if (is_in_scalar_header(function) || function == F::fence || function == F::require) return "scalar.cuh";
  const bool is_complex = ir::class_of(working_type) == ir::TypeClass::complex;
  // clang-format off
  switch (function) {
    case F::subtract: case F::neg: case F::fma: case F::abs2: case F::conj: case F::real: case F::imag: case F::complex:
    case F::less: case F::less_equal: case F::greater: case F::greater_equal: case F::equal: case F::not_equal:
    case F::logical_not: case F::select: case F::min: case F::max: case F::clamp: case F::relu: case F::order_key:
    case F::isnan: case F::isinf: case F::isfinite:
      return "math_basic.cuh";
    case F::divide: case F::rcp: case F::abs: case F::sign:
      return is_complex ? "math_complex.cuh" : "math_basic.cuh";
    case F::sigmoid: case F::gelu: case F::swish: case F::mish: case F::softplus: case F::softsign:
      return "math_activations.cuh";
    case F::tan: case F::asin: case F::acos: case F::atan: case F::sin: case F::cos:
    case F::sinh: case F::cosh: case F::tanh: case F::asinh: case F::acosh: case F::atanh:
      return is_complex ? "math_complex_angles.cuh" : "math_real.cuh";
    case F::pow:
      return is_complex ? "math_complex_pow.cuh" : "math_real.cuh";
    default:
      return is_complex ? "math_complex.cuh" : "math_real.cuh";
  }
  // clang-format on
}

std::string type_source(DType type) { return type == DType::boolean ? "boolean" : std::string(to_string(type)); }

}  // namespace ricci::cuda
