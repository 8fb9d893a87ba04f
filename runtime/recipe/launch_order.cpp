#include "runtime/recipe/launch_order.hpp"

#include <algorithm>

namespace ricci::runtime {

using compiler::Loop;

void Stretch::move(std::size_t launch, std::span<void*> arguments, SliceNumbers slice) const {
  if (loop == nullptr) return;
  for (const auto& [argument, cut, bytes] : member(launch).moves) {
    arguments[argument] = static_cast<std::byte*>(arguments[argument]) + slice[cut] * bytes;
  }
}

LaunchOrder::LaunchOrder(const Recipe& recipe) {
  std::size_t next = 0;
  for (const Loop& loop : recipe.loops) {
    if (next < loop.first) legs_.push_back({{next, loop.first}});
    Leg& leg = legs_.emplace_back();
    next = loop.first;
    for (const Loop::Member& member : loop.members) {
      if (leg.empty() || member.conditions != leg.back().member(next - 1).conditions) {
        leg.push_back({next, next, &loop});
      }
      leg.back().end = ++next;
    }
  }
  if (next < recipe.launches.size()) legs_.push_back({{next, recipe.launches.size()}});
}

bool LaunchOrder::runs_in(const Stretch& stretch, SliceNumbers slice) {
  return std::ranges::all_of(stretch.member(stretch.first).conditions, [&](const Loop::Condition& condition) {
    return slice[condition.cut] >= condition.first && slice[condition.cut] <= condition.last;
  });
}

bool LaunchOrder::advance(const Loop& loop, std::span<std::int64_t> slice) {
  for (std::size_t cut = loop.cuts.size(); cut-- > 0;) {
    if (++slice[cut] < loop.cuts[cut].count) return true;
    slice[cut] = 0;
  }
  return false;
}

}  // namespace ricci::runtime
