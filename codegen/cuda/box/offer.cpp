#include <algorithm>

#include "codegen/cuda/assembly.hpp"
#include "codegen/cuda/box/emit.hpp"
#include "codegen/cuda/box/estimate.hpp"
#include "codegen/cuda/box/padding.hpp"
#include "codegen/cuda/box/search.hpp"
#include "codegen/cuda/family.hpp"

namespace ricci::cuda {
namespace box {
namespace {

/// The search ignores bank conflicts, so this many more of its boxes are looked at closely.
constexpr std::size_t spare_boxes = 7;

struct Candidate {
  Task task;
  Choice choice;
  double seconds;
};

std::optional<Schedule> padded_schedule(const Task& task, const Choice& choice) {
  std::optional<Schedule> schedule = make_schedule(task, choice);
  if (!schedule) return {};
  Schedule padded = pad_images(task, *schedule);
  return resident_blocks(task, padded) > 0 ? padded : schedule;
}

/// The task with its rows, and its columns, numbered in the output's order or in their factor's.
std::vector<Task> numberings(const Task& task) {
  std::vector<Task> tasks = {task};
  const auto add_variants = [&](Axes Product::* group, const Operand& factor) {
    const Axes order = ordered_as(factor, task.product.*group);
    if (order == task.product.*group) return;
    for (Task variant : std::vector(tasks)) {
      variant.product.*group = order;
      tasks.push_back(std::move(variant));
    }
  };
  if (task.engine == EngineKind::none) return tasks;
  add_variants(&Product::rows, task.product.left.operand);
  add_variants(&Product::columns, task.product.right.operand);
  return tasks;
}

void add_candidates(std::vector<Candidate>& candidates, const Task& task, std::size_t count) {
  const std::vector<Task> variants = numberings(task);
  for (const Choice& choice : search(task, count + spare_boxes)) {
    std::vector<Candidate> numbered;
    for (const Task& variant : variants) {
      if (const auto schedule = padded_schedule(variant, choice)) {
        numbered.push_back({variant, choice, estimate_seconds(variant, *schedule)});
      }
    }
    candidates.push_back(std::ranges::min(numbered, {}, &Candidate::seconds));
  }
}

/// Gives nothing if the sum is split, and the box has no room for sums that are wider than the output's elements.
std::optional<codegen::Implementation> implement(const Candidate& candidate) {
  const std::optional<Schedule> whole = make_schedule(candidate.task, candidate.choice);
  if (!whole) return {};
  Assembly assembly(*candidate.task.settings);
  bool fits = false;
  assembly.add_split_sum(*candidate.task.nest, whole->splits, [&](const Nest& part) {
    Task task = candidate.task;
    task.nest = &part;
    const std::optional<Schedule> schedule = padded_schedule(task, candidate.choice);
    fits = schedule && schedule->splits == whole->splits;
    if (fits) assembly.add(emit(task, *schedule), estimate_seconds(task, *schedule));
  });
  return fits ? std::optional(assembly.take()) : std::nullopt;
}

std::vector<Task> tasks_for(const Nest& nest, const Settings& settings) {
  if (!nest.combiner) return {{&nest, &settings}};
  const std::optional<Product> product = as_product(nest);
  if (!product) return {};
  std::vector<Task> tasks = {{&nest, &settings, EngineKind::plain, *product}};
  if (nest.term.type == DType::f32 && volume(nest.summed, nest.extents) >= 8) {
    tasks.push_back({&nest, &settings, EngineKind::tensor, *product});
    tasks.push_back({&nest, &settings, EngineKind::tensor, transposed(*product)});
  }
  return tasks;
}

}  // namespace
}  // namespace box

Offer offer_box(const Nest& nest, const Settings& settings, std::size_t count) {
  if (nest.inputs.empty() || nest.parallel.empty()) return {.refusal = "there is no input, or only one output"};
  const std::vector<box::Task> tasks = box::tasks_for(nest, settings);
  if (tasks.empty()) return {.refusal = "the sum is not over products of two tensors"};

  std::vector<box::Candidate> candidates;
  for (const box::Task& task : tasks) box::add_candidates(candidates, task, count);
  std::ranges::stable_sort(candidates, {}, &box::Candidate::seconds);
  Offer offer{.refusal = "no box fits in shared memory"};
  for (const box::Candidate& candidate : candidates) {
    if (offer.implementations.size() == count) break;
    if (auto implementation = box::implement(candidate)) offer.implementations.push_back(std::move(*implementation));
  }
  return offer;
}

}  // namespace ricci::cuda
