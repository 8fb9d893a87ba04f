#pragma once

#include <string>

#include "compiler/ir/program.hpp"

namespace ricci::ir {

/// One line: "t0[i,k] = sum[j](in0[i,j] * in1[j,k])".
std::string to_string(const Program& program, const Definition& definition);

/// A line for each tensor, and then one for each definition.
std::string to_string(const Program& program);

}  // namespace ricci::ir
