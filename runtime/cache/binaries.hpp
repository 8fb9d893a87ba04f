#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "codegen/implementation.hpp"

namespace ricci::runtime {

/// The binary of a routine's source, from the disk cache or else from the target's compiler.
codegen::Binary find_binary(const std::string& source, const std::string& target);

/// The same for one that is compiled in another way, which the key must tell of.
codegen::Binary find_binary(std::string_view key, const std::function<codegen::Binary()>& compile);

/// The target and the compiler of a stored binary. Throws a file error if the payload is not one.
std::string describe_binary(std::string_view key, std::string_view payload);

}  // namespace ricci::runtime
