#include "runtime/one_shot/stakes.hpp"

#include <algorithm>

#include "runtime/device/backends.hpp"

namespace ricci::runtime {
namespace {

/// A step that takes this long is given a search of tiles, and much more code.
constexpr double large_step_seconds = 1e-5;

constexpr double most_calls = 1e18;

}  // namespace

std::uint64_t calls_to_repay(const Stakes& stakes, const std::string& target) {
  const bool is_large = stakes.seconds > stakes.steps * large_step_seconds;
  const double compile_seconds = stakes.steps * backend_for(target).compile_seconds[is_large ? 1 : 0];
  return static_cast<std::uint64_t>(std::min(compile_seconds / stakes.lost_seconds, most_calls));
}

}  // namespace ricci::runtime
