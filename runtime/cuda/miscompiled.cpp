#include "runtime/cuda/miscompiled.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <regex>

#include "compiler/support/text.hpp"

namespace ricci::cuda {
namespace {

/// Whether a walk on this line has two powers of two in a row, neither of them its last size.
bool shifts_twice(std::string_view line) {
  static const std::regex digit(R"(Along<\d+, (\d{1,18}))");
  std::vector<bool> is_shift;
  for (std::cregex_iterator match(line.data(), line.data() + line.size(), digit); match != std::cregex_iterator();
       ++match) {
    is_shift.push_back(std::has_single_bit(std::stoull((*match)[1])));
  }
  return is_shift.size() > 2 &&
         std::adjacent_find(is_shift.begin(), is_shift.end() - 1, std::logical_and()) != is_shift.end() - 1;
}

/// The patterns are those that `comparable`, `with_sign` and `Walk::at` keep clear of.
bool has_known_pattern(const runtime::Launch& launch, std::string_view source, std::string_view target) {
  const auto has = [&](auto... texts) { return ((source.find(texts) != std::string_view::npos) || ...); };
  if (!target.starts_with("sm_8") && has(": i8", ": i16", ": i32", "cast<i32>", "cast<i16>") &&
      has("math::min(", "math::max(", "math::clamp(", "math::relu(") &&
      has("math::neg(", "math::abs(", "math::subtract(")) {
    return true;
  }
  if (target.starts_with("sm_1")) return false;
  if (has("math::floor_divide(") || (has(" i8") && has("#include \"math_", ">(add(", ">(multiply("))) return true;
  const std::string_view walk = launch.family == "chain" ? "using Accesses" : has("read again") ? "using Row " : "";
  return !walk.empty() && std::ranges::any_of(lines_of(source), [&](std::string_view line) {
    return line.find(walk) != std::string_view::npos && shifts_twice(line);
  });
}

}  // namespace

bool may_be_miscompiled(const runtime::Recipe& recipe) {
  return std::ranges::any_of(recipe.launches, [&](const runtime::Launch& launch) {
    return has_known_pattern(launch, recipe.sources[launch.binary], recipe.target);
  });
}

}  // namespace ricci::cuda
