#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "codegen/annealer.hpp"
#include "codegen/cuda/families/box/schedule.hpp"

namespace ricci::cuda::box {

/// Looks for a task's best choices by simulated annealing.
class Search {
 public:
  explicit Search(Task task);

  /// Anneals once more, from the smallest tile.
  void run();

  const Task& task() const { return task_; }

  /// The least time that any choice so far would take with no bank conflicts.
  double best_seconds() const { return best_seconds_; }

  /// Up to `count` choices with different tiles, the most promising first.
  std::vector<Choice> best(std::size_t count) const;

 private:
  struct Visit {
    Choice choice;
    double seconds;
  };

  void move(Choice& choice);
  double visit(const Choice& choice);

  Task task_;
  std::vector<std::vector<std::int64_t>> lengths_;  ///< That the tile may have, on each axis.
  std::map<PerAxis, Visit> best_by_tile_;
  double best_seconds_ = std::numeric_limits<double>::infinity();
  codegen::Annealer annealer_;
};

}  // namespace ricci::cuda::box
