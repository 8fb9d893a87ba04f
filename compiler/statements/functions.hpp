// What the names before a `(` stand for.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "compiler/ir/program.hpp"

namespace ricci::statements {

std::optional<ir::Function> function_named(std::string_view name);

/// The type that a cast of this name gives.
std::optional<DType> cast_named(std::string_view name);

/// `any` and `all` are the sum and the product, of bools.
std::optional<ir::Reduction> reduction_named(std::string_view name);

/// All that a user may call, casts included.
std::vector<std::string_view> function_names();

std::vector<std::string_view> reduction_names();

}  // namespace ricci::statements
