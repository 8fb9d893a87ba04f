#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ricci::runtime {

inline constexpr std::size_t digest_length = 32;

/// The 128-bit XXH3 hash, in hexadecimal.
std::string digest(std::string_view bytes);

}  // namespace ricci::runtime
