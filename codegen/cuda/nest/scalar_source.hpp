#pragma once

#include <span>
#include <string>
#include <string_view>

#include <vector>
#include "compiler/ir/scalar.hpp"

namespace ricci::cuda {

/// The type's name in device/scalar.cuh.
std::string type_source(DType type);

std::string constant_source(const ir::Constant& constant, DType type);

/// A call whose result has `type`, given its arguments' source. Not for `require`, which needs the kernel.
std::string call_source(ir::Function function, DType type, std::span<const std::string> arguments);

/// What a step of a reduction needs of its term: the factors that fuse with the sum, or else the term itself.
std::vector<ir::Scalar> step_operands(ir::Function combiner, const ir::Scalar& term);

/// The total after that step, given the text of those operands.
std::string step_source(ir::Function combiner, DType type, const std::string& total,
                        std::span<const std::string> operands);

/// The device header that defines a function for the type that it works in.
std::string_view header_of(ir::Function function, DType working_type);

}  // namespace ricci::cuda
