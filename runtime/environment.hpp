#pragma once

#include <cstdlib>
#include <string_view>

namespace ricci::runtime {

/// The value of an environment variable. One that is not set reads as empty.
inline std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace ricci::runtime
