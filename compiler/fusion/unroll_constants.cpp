#include "compiler/fusion/unroll_constants.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/analysis/traversed.hpp"
#include "compiler/fusion/combine.hpp"
#include "compiler/fusion/unroll.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::compiler {
namespace {

using ir::Group;

/// The totals of a kernel's segments may take about half of a GPU thread's registers. Those of other sums are
/// exchanged between threads, and so are fewer.
constexpr std::int64_t most_segment_bytes = 400;
constexpr std::int64_t most_sums = 16;

/// The same stores, in as few groups as keep their totals in registers.
std::vector<Group> in_shares(const Group& group) {
  if (group.reductions.empty()) return {group};
  const auto bytes = static_cast<std::int64_t>(size_of(group.reductions.front().body.type));
  const std::int64_t most = ir::has_traversal(group.reductions) ? most_segment_bytes / bytes : most_sums;
  const std::int64_t stores = std::ssize(group.stores);
  const std::int64_t each = divide_up(stores, divide_up(stores, most));
  std::vector<Group> shares;
  Group share = group;
  for (std::int64_t first = 0; first < stores; first += each) {
    share.stores.assign(group.stores.begin() + first, group.stores.begin() + std::min(first + each, stores));
    shares.push_back(compact(share));
  }
  return shares;
}

/// Has the first of the groups do the guest's work too, if that needs nothing from any of them.
bool join_sibling(std::span<Group> groups, const Group& guest) {
  Group& host = groups.front();
  const auto is_awaited = [&](const ir::Load& load) {
    return std::ranges::any_of(groups, [&](const Group& group) { return writes(group, load.tensor); });
  };
  const auto is_shared = [&](const ir::Load& load) {
    return std::ranges::count(host.loads, load.tensor, &ir::Load::tensor) > 0;
  };
  if (host.axes.size() != guest.axes.size() || std::ranges::any_of(guest.loads, is_awaited) ||
      std::ranges::none_of(guest.loads, is_shared)) {
    return false;
  }
  Group draft = host;
  const fusion::Images images =
      fusion::match_axes(host, guest, fusion::Images(guest.axes.size()), fusion::Sharing::any);
  if (!fusion::absorb(draft, guest, images) || draft.axes.size() != host.axes.size()) return false;
  host = compact(draft);
  return true;
}

}  // namespace

ir::GroupedProgram unroll_constants(ir::GroupedProgram grouped, bool is_pure) {
  std::vector<Group>& groups = grouped.groups;
  std::vector<std::size_t> hosts;  // Those that were unrolled, have no reduction, and have taken no guest yet.
  for (Group& group : std::exchange(groups, {})) {
    const auto found = drops_zeros(group) ? find_unrolling(grouped.program, group) : std::nullopt;
    if (!found) {
      groups.push_back(std::move(group));
      continue;
    }
    const Group unrolled = fusion::unroll(grouped.program, group, found->first, found->second);
    if (is_pure && unrolled.reductions.empty()) {
      const auto host = std::ranges::find_if(
          hosts, [&](std::size_t each) { return join_sibling(std::span(groups).subspan(each), unrolled); });
      if (host != hosts.end()) {
        hosts.erase(host);
        continue;
      }
      hosts.push_back(groups.size());
    }
    std::ranges::move(in_shares(unrolled), std::back_inserter(groups));
  }
  return grouped;
}

}  // namespace ricci::compiler
