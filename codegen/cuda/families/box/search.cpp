#include "codegen/cuda/families/box/search.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <utility>

#include "codegen/cuda/families/box/estimate.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

constexpr int steps_each = 1000;
constexpr std::array<std::int64_t, 5> thread_counts = {128, 192, 256, 384, 512};

/// The lengths that a box may have on an axis: its divisors, and round lengths that tile it with little overhang.
/// A dynamic axis gets only those, so that it has several boxes. Longer ones would waste too much on shorter extents.
std::vector<std::int64_t> lengths_for(const ir::Extent& axis) {
  constexpr std::int64_t longest = 4096;
  const std::int64_t extent = axis.value;
  std::set<std::int64_t> lengths = {1};
  for (std::int64_t length = 2; axis.is_static() && length <= std::min(extent, longest); ++length) {
    if (extent % length == 0 && (length <= 32 || length % 4 == 0 || length == extent)) lengths.insert(length);
  }
  for (std::int64_t power = 2; power <= longest; power *= 2) {
    for (const std::int64_t length : {power, power / 2 * 3}) {
      if (length < extent && 4 * round_up(extent, length) <= 5 * extent) lengths.insert(length);
    }
  }
  return {lengths.begin(), lengths.end()};
}

}  // namespace

Search::Search(Task task) : task_(std::move(task)) {
  for (const ir::Extent& extent : task_.nest->kernel().axes) lengths_.push_back(lengths_for(extent));
}

void Search::run() {
  Choice current{.box = PerAxis(lengths_.size(), 1), .threads = thread_counts.at(below(3))};
  double current_seconds = visit(current);
  for (int step = 0; step < steps_each; ++step) {
    Choice next = current;
    for (std::size_t moves = 1 + below(3); moves > 0; --moves) move(next);
    if (next == current) continue;
    const double seconds = visit(next);
    const double slack = 0.15 * (steps_each - step) / steps_each * static_cast<double>(below(256)) / 256;
    if (seconds > current_seconds * (1 + slack)) continue;
    current = std::move(next);
    current_seconds = seconds;
  }
}

std::vector<Choice> Search::best(std::size_t count) const {
  std::vector<const Visit*> visits;
  visits.reserve(best_by_box_.size());
  for (const auto& [box, visit] : best_by_box_) visits.push_back(&visit);
  std::ranges::stable_sort(visits, {}, &Visit::seconds);
  std::vector<Choice> choices;
  for (const Visit* visit : std::span(visits).first(std::min(count, visits.size()))) choices.push_back(visit->choice);
  return choices;
}

// The standard fixes the generator's output, but not that of its distributions.
std::size_t Search::below(std::size_t limit) { return random_() % limit; }

void Search::move(Choice& choice) {
  const std::size_t axis = below(lengths_.size() + 1);
  if (axis == lengths_.size()) {
    choice.threads = thread_counts.at(below(thread_counts.size()));
    choice.stages = 2 + static_cast<std::int64_t>(below(3));
    return;
  }
  const std::vector<std::int64_t>& lengths = lengths_[axis];
  const auto place = std::ranges::lower_bound(lengths, choice.box[axis]) - lengths.begin();
  const auto nearby =
      std::clamp<std::ptrdiff_t>(place + static_cast<std::ptrdiff_t>(below(5)) - 2, 0, std::ssize(lengths) - 1);
  choice.box[axis] = lengths[below(3) == 0 ? below(lengths.size()) : static_cast<std::size_t>(nearby)];
}

double Search::visit(const Choice& choice) {
  const std::optional<Schedule> schedule = make_schedule(task_, choice);
  if (!schedule) return std::numeric_limits<double>::infinity();
  const Visit visit{choice, estimate_seconds(task_, *schedule)};
  Visit& known = best_by_box_.try_emplace(choice.box, visit).first->second;
  if (visit.seconds < known.seconds) known = visit;
  best_seconds_ = std::min(best_seconds_, visit.seconds);
  return visit.seconds;
}

}  // namespace ricci::cuda::box
