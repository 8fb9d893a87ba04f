#include "compiler/blocks/stage.hpp"

#include <algorithm>
#include <utility>

#include "compiler/support/arithmetic.hpp"

namespace ricci::blocks {

Stage sum_stage(const Value& source, const Value& target) {
  const Numbering places(target.pattern);
  Projection kept(source.pattern, target.pattern.labels);
  std::vector<std::pair<Index, Index>> moves;
  for (Index block = 0; block < source.pattern.count; ++block) {
    if (const std::optional<Index> place = places.find(kept(block))) moves.emplace_back(*place, block);
  }
  std::ranges::sort(moves);

  Stage stage{.has_right = false, .tensors = {source.views, {}, target.views}};
  auto move = moves.begin();
  for (Index place = 0; place < target.pattern.count; ++place) {
    for (; move != moves.end() && move->first == place; ++move) stage.terms.push_back({move->second, 0});
    stage.end_task(place);
  }
  return stage;
}

void drop_empty(Stage& stage) {
  if (std::ranges::none_of(stage.tensors, [](const Views& views) { return std::ranges::count(views.extents, 0); })) {
    return;
  }
  const std::vector<Term> terms = std::exchange(stage.terms, {});
  for (const Task& task : std::exchange(stage.tasks, {})) {
    if (stage.tensors[result].volume(task.view) == 0) continue;
    std::copy_if(terms.begin() + task.first, terms.begin() + task.end, std::back_inserter(stage.terms),
                 [&](Term term) { return stage.tensors[left].volume(term[left]) > 0; });
    stage.end_task(task.view);
  }
}

Kernel choose_sums(const Stage& stage) {
  constexpr double least_depth = 16;
  constexpr double few_results = 32;
  const Labels summed = stage.summed();
  if (summed.empty()) return Kernel::sums;
  const std::vector<std::size_t> positions = positions_of(summed, stage.tensors[left].labels);
  double depth = 0;
  for (const Term term : stage.terms) depth += static_cast<double>(stage.tensors[left].volume(term[left], positions));
  if (depth < least_depth * static_cast<double>(stage.terms.size())) return Kernel::sums;

  const Views& larger = stage.tensors[stage.tensors[right].elements() > stage.tensors[left].elements() ? right : left];
  const bool are_few = stage.tensors[result].elements() < few_results * static_cast<double>(stage.tasks.size());
  return are_few || std::ranges::count(summed, memory_order(larger).front()) > 0 ? Kernel::warp_sums : Kernel::sums;
}

Shapes::Shapes(const Stage& stage, DType type) : tiling(tiling_of(stage.kernel, type)), stage_(stage) {
  std::array<Labels, 3> orders;
  std::ranges::transform(stage.tensors, orders.begin(), memory_order);
  const std::array weights = {stage.tensors[left].elements(), stage.tensors[right].elements(),
                              2 * stage.tensors[result].elements()};
  const auto runs_along = [&](std::size_t tensor, const Labels& labels) {
    return !orders[tensor].empty() && std::ranges::count(labels, orders[tensor].front()) > 0;
  };
  // Lanes follow the memory of the larger tensor that runs along these labels.
  const auto in_order = [&](const Labels& labels, std::size_t first, std::size_t second) {
    const auto claim = [&](std::size_t tensor) {
      return std::tuple(among(labels, orders[tensor]) == labels, runs_along(tensor, labels), weights[tensor]);
    };
    return among(orders[claim(second) > claim(first) ? second : first], labels);
  };

  const Labels& kept = stage.tensors[result].labels;
  if (has_reuse(stage.kernel)) {
    rows = in_order(without(kept, orders[right]), result, left);
    columns = in_order(without(kept, orders[left]), result, right);
  }
  batch = without(orders[result], joined(rows, columns));
  summed = in_order(stage.summed(), left, right);
  runs_along_sum = {runs_along(left, summed), runs_along(right, summed)};
  result_positions_ = {positions_of(rows, kept), positions_of(columns, kept), positions_of(batch, kept)};
  depth_positions_ = positions_of(summed, stage.tensors[left].labels);
}

std::array<std::int64_t, 3> Shapes::extents(const Task& task) const {
  std::array<std::int64_t, 3> volumes{};
  std::ranges::transform(result_positions_, volumes.begin(),
                         [&](const auto& positions) { return stage_.tensors[result].volume(task.view, positions); });
  return volumes;
}

std::int64_t Shapes::tiles(const Task& task) const {
  const auto [down, across, deep] = extents(task);
  return divide_up(down, tiling.rows.tile) * divide_up(across, tiling.columns.tile) * divide_up(deep, tiling.batch);
}

std::int64_t Shapes::steps(Term term) const { return divide_up(depth(term), tiling.depth.tile); }

std::int64_t Shapes::steps(const Task& task) const {
  std::int64_t total = 0;
  for (const Term term : stage_.terms_of(task)) total += steps(term);
  return total;
}

}  // namespace ricci::blocks
