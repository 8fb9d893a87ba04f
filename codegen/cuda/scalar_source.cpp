#include "codegen/cuda/scalar_source.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/overloaded.hpp"

namespace ricci::cuda {
namespace {

std::string number_source(double value) {
  ensure(std::isfinite(value), "constants are finite");
  return fmt::format("{:#}", value);
}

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

std::string call_source(const ir::Call& call, DType type) {
  std::vector<std::string> arguments;
  arguments.reserve(call.arguments.size());
  for (const ir::Scalar& argument : call.arguments) arguments.push_back(to_source(argument));
  const std::string result_type = call.function == ir::Function::cast ? fmt::format("<{}>", type_source(type)) : "";
  return fmt::format("{}{}({})", ir::name_of(call.function), result_type, fmt::join(arguments, ", "));
}

}  // namespace

std::string type_source(DType type) { return type == DType::boolean ? "boolean" : std::string(to_string(type)); }

std::string to_source(const ir::Scalar& scalar) {
  return std::visit(Overloaded{[&](const ir::Constant& constant) { return constant_source(constant, scalar.type); },
                               [](const ir::Loaded& loaded) { return fmt::format("x{}", loaded.load); },
                               [](const ir::Reduced&) { return std::string("sum"); },
                               [&](const ir::Call& call) { return call_source(call, scalar.type); }},
                    scalar.node);
}

}  // namespace ricci::cuda
