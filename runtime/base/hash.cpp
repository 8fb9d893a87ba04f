#include "runtime/base/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace ricci::runtime {

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::size_t QuickHash::operator()(std::string_view bytes) const { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace ricci::runtime
