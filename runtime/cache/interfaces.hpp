#pragma once

#include <string_view>

#include "compiler/interface.hpp"

namespace ricci::runtime {

/// The names in index statements. Only the first call with a text parses it. Throws for an einsum string.
const compiler::Interface& find_interface(std::string_view program);

}  // namespace ricci::runtime
