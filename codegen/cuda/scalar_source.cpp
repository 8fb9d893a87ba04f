#include "codegen/cuda/scalar_source.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

std::string number_source(double value) {
  ensure(std::isfinite(value), "constants are finite");
  return fmt::format("{:#}", value);
}

}  // namespace

std::string constant_source(const ir::Constant& constant, DType type) {
  const auto* number = std::get_if<std::complex<double>>(&constant.value);
  std::string literal;
  if (number == nullptr) {
    literal = fmt::format("{}LL", std::get<std::int64_t>(constant.value));
  } else if (ir::class_of(type) == ir::TypeClass::complex) {
    literal = fmt::format("c128{{{}, {}}}", number_source(number->real()), number_source(number->imag()));
  } else {
    literal = number_source(number->real());
  }
  return fmt::format("cast<{}>({})", type_source(type), literal);
}

std::string call_source(ir::Function function, DType type, std::span<const std::string> arguments) {
  const std::string result_type = function == ir::Function::cast ? fmt::format("<{}>", type_source(type)) : "";
  return fmt::format("{}{}({})", ir::name_of(function), result_type, fmt::join(arguments, ", "));
}

std::string_view header_of(ir::Function, DType) { return "scalar.cuh"; }

std::string type_source(DType type) { return type == DType::boolean ? "boolean" : std::string(to_string(type)); }

}  // namespace ricci::cuda
