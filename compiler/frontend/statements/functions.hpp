// What the names before a `(` stand for.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/program.hpp"

namespace ricci::statements {

std::optional<ir::Function> function_named(std::string_view name);

/// The type that a cast of this name gives.
std::optional<DType> cast_named(std::string_view name);

/// `any` and `all` are the sum and the product, of bools.
std::optional<ir::Reduction> reduction_named(std::string_view name);

/// For a call of a name that is no function, the end of a message that says what to write instead. It may be empty.
std::string advice_on_function(std::string_view name);

std::vector<std::string_view> reduction_names();

}  // namespace ricci::statements
