#pragma once

#include <fmt/core.h>
#include <string>
#include <string_view>

namespace ricci::runtime {

/// Three digits and a decimal prefix: "1.07 GB".
inline std::string quantity(double value, std::string_view unit) {
  std::string_view prefixes = " kMGTPE";
  for (; value >= 999.5 && prefixes.size() > 1; prefixes.remove_prefix(1)) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, prefixes.starts_with(' ') ? "" : prefixes.substr(0, 1), unit);
}

}  // namespace ricci::runtime
