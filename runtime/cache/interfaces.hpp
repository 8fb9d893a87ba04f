#pragma once

#include <memory>
#include <string_view>

#include "compiler/frontend/interface.hpp"

namespace ricci::runtime {

/// The names in index statements. Each thread remembers those of the texts that it has met lately. Throws for an einsum
/// string.
std::shared_ptr<const compiler::Interface> find_interface(std::string_view program);

}  // namespace ricci::runtime
