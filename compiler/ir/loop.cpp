#include "compiler/ir/loop.hpp"

#include <algorithm>

namespace ricci::compiler {

double count_runs(const Loop& loop, const Loop::Member& member) {
  double runs = 1;
  for (std::size_t cut = 0; cut < loop.cuts.size(); ++cut) {
    const auto condition = std::ranges::find(member.conditions, cut, &Loop::Condition::cut);
    runs *= static_cast<double>(condition == member.conditions.end() ? loop.cuts[cut].count
                                                                     : condition->last - condition->first + 1);
  }
  return runs;
}

std::vector<double> count_runs(const std::vector<Loop>& loops, std::size_t count) {
  std::vector<double> runs(count, 1);
  for (const Loop& loop : loops) {
    for (std::size_t member = 0; member < loop.members.size(); ++member) {
      runs[loop.first + member] = count_runs(loop, loop.members[member]);
    }
  }
  return runs;
}

}  // namespace ricci::compiler
