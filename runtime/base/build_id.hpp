#pragma once

#include <string>

namespace ricci::runtime {

/// The hash that the linker took of the library or program in which `address` lies.
std::string build_id(const void* address);

/// Changes with each build of the code that makes plans.
const std::string& library_identity();

}  // namespace ricci::runtime
