#pragma once

#include <cstdlib>
#include <string_view>

namespace ricci::runtime {

/// The value of an environment variable. One that is not set reads as empty.
inline std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A variable that is a switch: 1, on, true or yes, or their opposites, in either case. Anything else is an error.
bool is_on(const char* name, bool by_default);

}  // namespace ricci::runtime
