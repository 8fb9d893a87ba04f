#include "codegen/cuda/body.hpp"

#include <fmt/core.h>

#include <vector>

#include "codegen/cuda/scalar_source.hpp"

namespace ricci::cuda {

std::string to_source(const ir::Scalar& scalar) {
  if (const auto* constant = std::get_if<ir::Constant>(&scalar.node)) return constant_source(*constant, scalar.type);
  if (const auto* loaded = std::get_if<ir::Loaded>(&scalar.node)) return fmt::format("x{}", loaded->load);
  if (std::holds_alternative<ir::Reduced>(scalar.node)) return "sum";
  std::vector<std::string> arguments;
  for (const ir::Scalar& argument : arguments_of(scalar)) arguments.push_back(to_source(argument));
  return call_source(std::get<ir::Call>(scalar.node).function, scalar.type, arguments);
}

}  // namespace ricci::cuda
