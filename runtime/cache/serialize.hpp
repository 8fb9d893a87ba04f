#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/plan/recipe.hpp"

namespace ricci::runtime {

/// The recipe in MessagePack. The names of its fields, and of its parts' fields, belong to the cache's format.
std::string serialize(const Recipe& recipe);

/// Nothing if the bytes are not a recipe of this version.
std::optional<Recipe> deserialize(std::string_view bytes);

}  // namespace ricci::runtime
