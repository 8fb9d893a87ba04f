#include "codegen/cuda/families/box/search.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <span>
#include <utility>

#include "codegen/cuda/families/box/estimate.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

constexpr int steps_each = 1000;
constexpr double first_temperature = 0.15;
constexpr std::array<std::int64_t, 5> thread_counts = {128, 192, 256, 384, 512};

/// The lengths that a tile may have on an axis: its divisors, and round lengths that tile it with little overhang.
/// A dynamic axis gets only those, so that it has several tiles. Longer ones would waste too much on shorter extents.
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
  const ir::Kernel& kernel = task_.nest->kernel();
  for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    // Offsets within a tile must be linear.
    lengths_.push_back(lengths_for(folds_on(kernel, axis).empty() ? kernel.axes[axis] : 1));
  }
}

void Search::run() {
  const Choice start{.tile = PerAxis(lengths_.size(), 1), .threads = thread_counts.at(annealer_.below(3))};
  annealer_.run(start, visit(start), steps_each, std::bind_front(&Search::move, this),
                std::bind_front(&Search::visit, this), [](int left) { return first_temperature * left / steps_each; });
}

std::vector<Choice> Search::best(std::size_t count) const {
  std::vector<const Visit*> visits;
  visits.reserve(best_by_tile_.size());
  for (const auto& [tile, visit] : best_by_tile_) visits.push_back(&visit);
  std::ranges::stable_sort(visits, {}, &Visit::seconds);
  std::vector<Choice> choices;
  for (const Visit* visit : std::span(visits).first(std::min(count, visits.size()))) choices.push_back(visit->choice);
  return choices;
}

void Search::move(Choice& choice) {
  const std::size_t axis = annealer_.below(lengths_.size() + 1);
  if (axis == lengths_.size()) {
    choice.threads = thread_counts.at(annealer_.below(thread_counts.size()));
    choice.stages = 2 + static_cast<std::int64_t>(annealer_.below(3));
    return;
  }
  choice.tile[axis] = annealer_.draw_length(lengths_[axis], choice.tile[axis]);
}

double Search::visit(const Choice& choice) {
  const std::optional<Schedule> schedule = make_schedule(task_, choice);
  if (!schedule) return std::numeric_limits<double>::infinity();
  const Visit visit{choice, total_seconds(task_, *schedule)};
  Visit& known = best_by_tile_.try_emplace(choice.tile, visit).first->second;
  if (visit.seconds < known.seconds) known = visit;
  best_seconds_ = std::min(best_seconds_, visit.seconds);
  return visit.seconds;
}

}  // namespace ricci::cuda::box
