#include "compiler/blocks/table.hpp"

#include <algorithm>
#include <bit>

#include "compiler/support/fail.hpp"

namespace ricci::blocks {
namespace {

std::int64_t in_halves(std::int64_t upper, std::int64_t lower) { return upper << 32 | lower; }

/// Appends each view of a tensor when it is first needed.
class ViewWriter {
 public:
  ViewWriter(std::vector<std::int64_t>& table, const Views& views, const std::array<Labels, 3>& folds,
             const Views& stored)
      : table_(table), views_(views), stored_(stored), places_(views.count(), -1) {
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
      own_[fold] = positions_of(folds[fold], views.labels);
      in_result_[fold] = positions_of(folds[fold], stored.labels);
    }
    is_broadcast_ = among(folds[2], views.labels) != folds[2];
  }

  /// If the batch has labels that the tensor lacks, its view depends on the result's, and serves that one alone.
  std::int64_t place(Index view, Index result_view) {
    if (places_[view] >= 0 && !is_broadcast_) return places_[view];
    places_[view] = std::ssize(table_);
    table_.push_back(views_.offsets[view]);
    for (std::size_t fold = 0; fold < own_.size(); ++fold) {
      digits_.clear();
      for (std::size_t index = 0; index < own_[fold].size(); ++index) {
        const std::size_t axis = own_[fold][index];
        const bool has = axis < views_.labels.size();
        const std::int64_t extent =
            has ? views_.extents_of(view)[axis] : stored_.extents_of(result_view)[in_result_[fold][index]];
        if (extent > 1) digits_.push_back({extent, {has ? views_.strides_of(view)[axis] : 0}});
      }
      if (!append_fold(table_, digits_, 0, true)) fail(ErrorKind::limit, "a block with these strides is too large");
    }
    return places_[view];
  }

 private:
  std::vector<std::int64_t>& table_;
  const Views& views_;
  const Views& stored_;
  std::array<std::vector<std::size_t>, 3> own_;
  std::array<std::vector<std::size_t>, 3> in_result_;
  bool is_broadcast_;
  std::vector<std::int64_t> places_;
  std::vector<shape_free::Digit> digits_;
};

struct Listed {
  std::int64_t place = 0;
  std::int64_t tiles = 0;
  std::int64_t steps = 0;
  std::int64_t streamed = -1;  ///< The first view of its right factor.
};

std::vector<Listed> append_tasks(std::vector<std::int64_t>& table, const Stage& stage, const Shapes& shapes) {
  const Views& stored = stage.tensors[result];
  ViewWriter lefts(table, stage.tensors[left], {shapes.rows, shapes.summed, shapes.batch}, stored);
  ViewWriter rights(table, stage.tensors[right], {shapes.columns, shapes.summed, shapes.batch}, stored);
  ViewWriter results(table, stored, {shapes.rows, shapes.columns, shapes.batch}, stored);
  std::vector<Listed> listed;
  std::vector<std::int64_t> terms;
  for (const Task& task : stage.tasks) {
    terms.clear();
    std::int64_t depth = 0;
    for (const Term term : stage.terms_of(task)) {
      depth += terms.emplace_back(shapes.depth(term));
      const std::int64_t first = lefts.place(term[left], task.view);
      terms.push_back(in_halves(first, stage.has_right ? rights.place(term[right], task.view) : first));
    }
    const std::int64_t view = results.place(task.view, task.view);
    listed.push_back({std::ssize(table), shapes.tiles(task), shapes.steps(task)});
    if (task.first < task.end) listed.back().streamed = stage.terms[task.first][right];
    const auto [rows, columns, batch] = shapes.extents(task);
    table.insert(table.end(), {rows, columns, batch, view, depth, listed.back().steps, task.end - task.first});
    table.insert(table.end(), terms.begin(), terms.end());
  }
  return listed;
}

}  // namespace

TableEntry append_stage(std::vector<std::int64_t>& table, const Stage& stage, DType type) {
  const Shapes shapes(stage, type);
  std::vector<Listed> listed = append_tasks(table, stage, shapes);
  TableEntry entry{std::ssize(table), 0, shapes.runs_along_sum};
  for (const Listed& task : listed) entry.tiles += task.tiles;
  if (entry.first_tile + entry.tiles > INT32_MAX) {
    fail(ErrorKind::limit, "the table of tasks is past the limit of 2^31 words");
  }

  // Long tiles start first, so that short ones fill the last wave. A coarse measure keeps neighbours together.
  const bool is_tiled = has_tensor_cores(stage.kernel);
  if (is_tiled) {
    std::ranges::stable_sort(listed, std::greater(),
                             [](const Listed& task) { return std::bit_width(static_cast<std::uint64_t>(task.steps)); });
  }
  // Tasks that stream the same view take turns, so that it comes from memory once.
  for (auto first = listed.begin(); first != listed.end();) {
    const auto end = std::find_if(first + 1, listed.end(), [&](const Listed& task) {
      return is_tiled || !stage.has_right || task.streamed != first->streamed || task.tiles != first->tiles;
    });
    for (std::int64_t tile = 0; tile < first->tiles; ++tile) {
      for (const Listed& task : std::span(first, end)) table.push_back(in_halves(task.place, tile));
    }
    first = end;
  }
  return entry;
}

}  // namespace ricci::blocks
