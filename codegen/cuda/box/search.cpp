#include "codegen/cuda/box/search.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <random>
#include <set>
#include <span>
#include <tuple>

#include "codegen/cuda/box/estimate.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

constexpr int restarts = 4;
constexpr int steps_each = 1200;
constexpr std::array<std::int64_t, 5> thread_counts = {128, 192, 256, 384, 512};

/// The lengths that a box may have on an axis: its divisors, and round lengths that tile it with little overhang.
std::vector<std::int64_t> lengths_for(std::int64_t extent) {
  constexpr std::int64_t longest = 4096;
  std::set<std::int64_t> lengths;
  for (std::int64_t length = 1; length <= std::min(extent, longest); ++length) {
    if (extent % length == 0 && (length <= 32 || length % 4 == 0 || length == extent)) lengths.insert(length);
  }
  for (std::int64_t power = 2; power <= longest; power *= 2) {
    for (const std::int64_t length : {power, power / 2 * 3}) {
      if (length < extent && 4 * round_up(extent, length) <= 5 * extent) lengths.insert(length);
    }
  }
  return {lengths.begin(), lengths.end()};
}

class Annealer {
 public:
  explicit Annealer(const Task& task) : task_(task) {
    for (const std::int64_t extent : task.nest->extents) lengths_.push_back(lengths_for(extent));
  }

  void run() {
    Choice current{.box = PerAxis(lengths_.size(), 1), .threads = thread_counts.at(below(3))};
    double current_seconds = visit(current);
    for (int step = 0; step < steps_each; ++step) {
      Choice next = current;
      for (std::size_t moves = 1 + below(3); moves > 0; --moves) move(next);
      const double seconds = visit(next);
      const double slack = 0.15 * (steps_each - step) / steps_each * static_cast<double>(below(256)) / 256;
      if (seconds <= current_seconds * (1 + slack)) std::tie(current, current_seconds) = std::pair(next, seconds);
    }
  }

  std::vector<Choice> best(std::size_t count) const {
    std::vector<const Visit*> visits;
    for (const auto& [box, visit] : best_by_box_) visits.push_back(&visit);
    std::ranges::stable_sort(visits, {}, &Visit::seconds);
    std::vector<Choice> choices;
    for (const Visit* visit : std::span(visits).first(std::min(count, visits.size()))) choices.push_back(visit->choice);
    return choices;
  }

 private:
  struct Visit {
    Choice choice;
    double seconds;
  };

  /// The standard fixes the generator's output, but not that of its distributions.
  std::size_t below(std::size_t limit) { return random_() % limit; }

  void move(Choice& choice) {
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

  double visit(const Choice& choice) {
    const std::optional<Schedule> schedule = make_schedule(task_, choice);
    if (!schedule) return std::numeric_limits<double>::infinity();
    const Visit visit{choice, estimate_seconds(task_, *schedule)};
    Visit& known = best_by_box_.try_emplace(choice.box, visit).first->second;
    if (visit.seconds < known.seconds) known = visit;
    return visit.seconds;
  }

  const Task& task_;
  std::vector<std::vector<std::int64_t>> lengths_;
  std::map<PerAxis, Visit> best_by_box_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c, cert-msc51-cpp): plans must be repeatable.
};

}  // namespace

std::vector<Choice> search(const Task& task, std::size_t count) {
  Annealer annealer(task);
  for (int restart = 0; restart < restarts; ++restart) annealer.run();
  return annealer.best(count);
}

}  // namespace ricci::cuda::box
