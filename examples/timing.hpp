#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <vector>

/// The least time of each contender, in seconds. They take turns, so that a change of the machine's pace favours none.
inline std::vector<double> race(const std::vector<std::function<void()>>& contenders, int rounds) {
  std::vector<double> best(contenders.size(), INFINITY);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t index = 0; index < contenders.size(); ++index) {
      const auto start = std::chrono::steady_clock::now();
      contenders[index]();
      best[index] =
          std::min(best[index], std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  return best;
}
