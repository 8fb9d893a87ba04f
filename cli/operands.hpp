#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ricci/options.hpp"
#include "ricci/tensor.hpp"

namespace ricci::cli {

/// The text of an EXPR argument: itself, or the contents of @FILE.
std::string read_expression(const std::string& argument);

/// The values of INPUT arguments, on the options' device.
std::vector<Tensor> read_inputs(const std::vector<std::string>& arguments, const Options& options);

/// What SPEC arguments say of each operand. Only the header of a file is read.
std::vector<Spec> read_specs(const std::vector<std::string>& arguments, const Options& options);

/// Throws if the argument has the form NAME=VALUE, which an einsum string has no use for.
void refuse_name(std::string_view argument);

}  // namespace ricci::cli
