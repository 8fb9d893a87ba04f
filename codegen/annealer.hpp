#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace ricci::codegen {

/// Simulated annealing over the sizes of a tile. Its seed is fixed, so the same calls always give the same answers.
class Annealer {
 public:
  /// A number from 0 to before `limit`. The standard fixes the generator's output, but not that of its distributions.
  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// One of the rising `lengths`: mostly a neighbour of `current`, and sometimes any.
  std::int64_t draw_length(std::span<const std::int64_t> lengths, std::int64_t current) {
    const auto place = std::ranges::lower_bound(lengths, current) - lengths.begin();
    const auto nearby =
        std::clamp<std::ptrdiff_t>(place + static_cast<std::ptrdiff_t>(below(5)) - 2, 0, std::ssize(lengths) - 1);
    return lengths[below(3) == 0 ? below(lengths.size()) : static_cast<std::size_t>(nearby)];
  }

  /// Each step makes up to three moves, and keeps them unless they raise the cost by more than a random share of the
  /// temperature, which follows from the number of steps that are left. `visit` gives a cost, and notes the best
  /// states.
  template <class State>
  void run(State current, double cost, int steps, const auto& move, const auto& visit, const auto& temperature) {
    State next;
    for (int step = 0; step < steps; ++step) {
      next = current;
      for (std::size_t moves = 1 + below(3); moves > 0; --moves) move(next);
      if (next == current) continue;
      const double next_cost = visit(next);
      const double slack = temperature(steps - step) * static_cast<double>(below(256)) / 256;
      if (next_cost > cost * (1 + slack)) continue;
      std::swap(current, next);
      cost = next_cost;
    }
  }

 private:
  std::minstd_rand random_;
};

}  // namespace ricci::codegen
