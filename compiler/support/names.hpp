#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <span>
#include <string>
#include <string_view>

#include "compiler/support/fail.hpp"

namespace ricci {

/// "1 task", "2 tasks".
std::string counted(std::integral auto count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// The enumerator with this name, given the names in the enumeration's order. The error lists them all.
template <class Enum>
Enum parse_name(std::string_view name, std::span<const std::string_view> names, ErrorKind kind, std::string_view noun) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) fail(kind, "unknown {} '{}': use one of {}", noun, name, fmt::join(names, ", "));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace ricci
