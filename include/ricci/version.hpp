#pragma once

#include <string_view>

#pragma GCC visibility push(default)
namespace ricci {

/// The version of the library that is loaded, such as "0.1.0".
std::string_view version();

}  // namespace ricci
#pragma GCC visibility pop
