#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "ricci/error.hpp"

namespace ricci {

/// Throws an error with a formatted message.
template <class... Arguments>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(kind, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// States something that holds whatever the user passes.
inline void ensure(bool holds, std::string_view invariant) {
  if (!holds) fail(ErrorKind::internal, "internal error: expected that {}", invariant);
}

}  // namespace ricci
