#pragma once

#include <string>

namespace ricci::runtime {

/// The binary of a routine's source, from the disk cache or else from the target's compiler.
std::string find_binary(const std::string& source, const std::string& target);

}  // namespace ricci::runtime
