#include "compiler/blocks/split.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace ricci::blocks {
namespace {

/// A shorter part would not pay for storing its result. A longer one would let rounding errors grow.
constexpr double least_steps = 32;
constexpr double most_steps = 4096;

/// Each multiprocessor is to have a few tiles in turn.
std::int64_t steps_of_a_part(const Stage& stage, const Shapes& shapes, const Machine& machine) {
  double total = 0;
  for (const Task& task : stage.tasks) {
    total += static_cast<double>(shapes.tiles(task)) * static_cast<double>(shapes.steps(task));
  }
  const auto places = static_cast<double>(machine.multiprocessors * shapes.tiling.resident);
  return static_cast<std::int64_t>(std::clamp(total / (2 * places), least_steps, most_steps));
}

/// The same term, with its slowest summed label cut in two.
PerFactor<Term> halves_of(Stage& stage, Term term, const Labels& summed) {
  const Views& first = stage.tensors[left];
  const std::vector<std::size_t> positions = positions_of(summed, first.labels);
  const auto is_long = [&](std::size_t position) { return first.extents_of(term[left])[position] > 1; };
  const Label cut = first.labels[*std::ranges::find_if(positions.rbegin(), positions.rend(), is_long)];

  PerFactor<Term> halves{};
  for (std::size_t factor = left; factor <= (stage.has_right ? right : left); ++factor) {
    Views& views = stage.tensors[factor];
    const Index view = term[factor];
    const std::size_t axis = positions_of({cut}, views.labels).front();
    Shape extents(views.extents_of(view).begin(), views.extents_of(view).end());
    const Strides strides(views.strides_of(view).begin(), views.strides_of(view).end());
    const std::int64_t whole = std::exchange(extents[axis], extents[axis] / 2);
    halves[0][factor] = views.add(views.offsets[view], extents, strides);
    const std::int64_t offset = views.offsets[view] + extents[axis] * strides[axis];
    extents[axis] = whole - extents[axis];
    halves[1][factor] = views.add(offset, extents, strides);
  }
  return halves;
}

class Splitter {
 public:
  Splitter(const Stage& whole, std::size_t buffer, Label part, DType type)
      : made_{{whole.kernel, whole.has_right, whole.tensors}, {.has_right = false}},
        shapes_(made_.parts, type),
        order_(positions_of(memory_order(whole.tensors[result]), whole.tensors[result].labels)) {
    const Labels& kept = whole.tensors[result].labels;
    made_.totals.tensors[result] = std::exchange(made_.parts.tensors[result], {buffer, kept});
    made_.totals.tensors[left] = {buffer, joined(kept, {part})};
  }

  /// With no limit, each term is a part.
  void add(Index view, std::span<const Term> terms, std::optional<std::int64_t> limit) {
    const std::span<const std::int64_t> own = made_.totals.tensors[result].extents_of(view);
    Shape extents(own.begin(), own.end());
    Strides strides(extents.size());
    std::int64_t volume = 1;
    for (const std::size_t axis : order_) strides[axis] = std::exchange(volume, volume * extents[axis]);

    const std::int64_t start = end_;
    const auto end_part = [&] {
      made_.parts.end_task(made_.parts.tensors[result].add(end_, extents, strides));
      end_ += volume;
    };
    std::int64_t steps = 0;
    for (std::vector<Term> pending(terms.rbegin(), terms.rend()); !pending.empty();) {
      const Term term = pending.back();
      pending.pop_back();
      if (limit && shapes_.steps(term) > *limit) {
        const PerFactor<Term> halves = halves_of(made_.parts, term, shapes_.summed);
        pending.insert(pending.end(), halves.rbegin(), halves.rend());
        continue;
      }
      if (steps > 0 && steps + shapes_.steps(term) > limit.value_or(0)) {
        end_part();
        steps = 0;
      }
      made_.parts.terms.push_back(term);
      steps += shapes_.steps(term);
    }
    end_part();

    extents.push_back((end_ - start) / volume);
    strides.push_back(volume);
    made_.totals.terms.push_back({made_.totals.tensors[left].add(start, extents, strides), 0});
    made_.totals.end_task(view);
  }

  Split take() && { return std::move(made_); }

 private:
  Split made_;
  Shapes shapes_;
  std::vector<std::size_t> order_;
  std::int64_t end_ = 0;
};

}  // namespace

std::optional<Split> split_long_tasks(Stage& stage, std::size_t buffer, Label part, const Machine& machine) {
  const Shapes shapes(stage, machine.type);
  std::optional<std::int64_t> limit;
  if (machine.is_grouped()) limit = steps_of_a_part(stage, shapes, machine);
  const auto is_long = [&](const Task& task) {
    return limit ? shapes.steps(task) > 2 * *limit : task.end - task.first > 1;
  };
  if (std::ranges::none_of(stage.tasks, is_long)) return std::nullopt;

  Splitter splitter(stage, buffer, part, machine.type);
  for (const Task& task : stage.tasks) {
    if (is_long(task)) splitter.add(task.view, stage.terms_of(task), limit);
  }
  std::erase_if(stage.tasks, is_long);
  return std::move(splitter).take();
}

}  // namespace ricci::blocks
