#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ricci::runtime {

inline constexpr std::size_t digest_length = 32;

/// The 128-bit XXH3 hash, in hexadecimal.
std::string digest(std::string_view bytes);

inline bool is_digest(std::string_view text) {
  return text.size() == digest_length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// For tables in memory.
struct QuickHash {
  std::size_t operator()(std::string_view bytes) const;
};

}  // namespace ricci::runtime
