// The work that one launch of a grouped kernel does.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "compiler/blocks/cost.hpp"
#include "compiler/blocks/views.hpp"
#include "compiler/shape_free/fold.hpp"

namespace ricci::blocks {

using shape_free::left;
using shape_free::result;
using shape_free::right;

/// A view of each factor.
using Term = PerFactor<Index>;

/// Stores, in a view of the result, the sum of the products of some terms.
struct Task {
  Index view = 0;
  Index first = 0;
  Index end = 0;
};

/// The labels that the result lacks are summed. No task and no term is empty.
struct Stage {
  Kernel kernel = Kernel::sums;
  bool has_right = true;  ///< If not, the left factor is summed by itself.
  std::array<Views, 3> tensors{};
  std::vector<Task> tasks{};
  std::vector<Term> terms{};

  std::span<const Term> terms_of(const Task& task) const {
    return std::span(terms).subspan(task.first, task.end - task.first);
  }

  /// Adds a task that has the terms which no earlier one has.
  void end_task(Index view) {
    tasks.push_back({view, tasks.empty() ? 0 : tasks.back().end, static_cast<Index>(terms.size())});
  }

  Labels summed() const { return without(tensors[left].labels, tensors[result].labels); }
};

/// Stores in each block of the target the sum of the source's blocks that have its sections, over any other labels.
Stage sum_stage(const Value& source, const Value& target);

/// Takes out the tasks and the terms that have no elements.
void drop_empty(Stage& stage);

/// For a stage with no reuse: `warp_sums` where its lanes would read neighbours, or where results are few.
Kernel choose_sums(const Stage& stage);

/// How a stage's kernel sees its tasks.
class Shapes {
 public:
  Shapes(const Stage& stage, DType type);

  /// Each from its fastest label.
  Labels rows;
  Labels columns;
  Labels batch;
  Labels summed;

  PerFactor<bool> runs_along_sum{};  ///< Whether a factor's fastest label is summed.
  Tiling tiling;

  /// The rows, the columns and the batch of a task.
  std::array<std::int64_t, 3> extents(const Task& task) const;

  std::int64_t tiles(const Task& task) const;
  std::int64_t depth(Term term) const { return stage_.tensors[left].volume(term[left], depth_positions_); }
  std::int64_t steps(Term term) const;
  std::int64_t steps(const Task& task) const;

 private:
  const Stage& stage_;
  std::array<std::vector<std::size_t>, 3> result_positions_;
  std::vector<std::size_t> depth_positions_;
};

}  // namespace ricci::blocks
