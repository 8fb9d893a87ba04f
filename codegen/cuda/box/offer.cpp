#include <algorithm>
#include <iterator>

#include "codegen/cuda/assembly.hpp"
#include "codegen/cuda/box/emit.hpp"
#include "codegen/cuda/box/estimate.hpp"
#include "codegen/cuda/box/padding.hpp"
#include "codegen/cuda/box/search.hpp"
#include "codegen/cuda/family.hpp"
#include "compiler/support/parallel.hpp"

namespace ricci::cuda {
namespace box {
namespace {

constexpr int search_rounds = 3;

/// The search ignores bank conflicts, so this many more of its boxes are looked at closely.
constexpr std::size_t spare_boxes = 11;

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

/// The best boxes for a task, each with its best numbering, fastest first.
std::vector<Candidate> candidates_for(const Search& search, std::size_t count) {
  const Task& task = search.task();
  const std::vector<Task> variants = numberings(task);
  std::vector<Candidate> candidates;
  for (const Choice& choice : search.best(count + spare_boxes)) {
    // Conflicts only add time, so no later box can do better than this one does without them.
    const std::optional<Schedule> ideal = make_schedule(task, choice);
    if (!ideal || (candidates.size() == count && estimate_seconds(task, *ideal) >= candidates.back().seconds)) break;
    std::vector<Candidate> numbered;
    for (const Task& variant : variants) {
      if (const auto schedule = padded_schedule(variant, choice)) {
        numbered.push_back({variant, choice, estimate_seconds(variant, *schedule)});
      }
    }
    candidates.push_back(std::ranges::min(numbered, {}, &Candidate::seconds));
    std::ranges::stable_sort(candidates, {}, &Candidate::seconds);
    candidates.resize(std::min(count, candidates.size()));
  }
  return candidates;
}

/// Gives nothing if the sum is split, and the box has no room for sums that are wider than the output's elements.
std::optional<codegen::Implementation> implement(Assembly assembly, const Candidate& candidate) {
  const std::optional<Schedule> whole = make_schedule(candidate.task, candidate.choice);
  if (!whole) return {};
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

/// One way to go about the nest: the routines that come first, if any, and the search for a box after them.
struct Approach {
  Assembly assembly;
  Search search;

  double seconds() const { return assembly.seconds() + search.best_seconds(); }
};

void add_approaches(std::vector<Approach>& approaches, const Assembly& assembly, const Nest& nest) {
  if (assembly.scratch_left() < 0) return;
  const std::optional<Product> product = as_product(nest);
  const auto add = [&](EngineKind engine, const Product& groups) {
    approaches.push_back({assembly, Search({&nest, &assembly.settings(), assembly.scratch_left(), engine, groups})});
  };
  add(product ? EngineKind::plain : EngineKind::none, product.value_or(Product{}));
  if (product && nest.term.type == DType::f32 && volume(nest.summed, nest.extents) >= 8) {
    add(EngineKind::tensor, *product);
    add(EngineKind::tensor, transposed(*product));
  }
}

/// Each round runs the searches once more, and then only the better half go on.
void run_searches(std::vector<Approach>& approaches) {
  std::vector<Approach*> leaders;
  leaders.reserve(approaches.size());
  for (Approach& approach : approaches) leaders.push_back(&approach);
  for (int round = 0; round < search_rounds; ++round) {
    parallel_for(leaders.size(), [&](std::size_t i) { leaders[i]->search.run(); });
    std::ranges::stable_sort(leaders, {}, &Approach::seconds);
    leaders.resize((leaders.size() + 1) / 2);
  }
}

std::vector<codegen::Implementation> implement_best(const Approach& approach, std::size_t count) {
  std::vector<codegen::Implementation> implementations;
  for (const Candidate& candidate : candidates_for(approach.search, count)) {
    if (auto implementation = implement(approach.assembly, candidate)) {
      implementations.push_back(std::move(*implementation));
    }
  }
  return implementations;
}

/// A factor that many boxes read is worth laying out for them first, if its fastest axis is neither the output's
/// fastest of those that they share, nor the sum's.
std::optional<Nest> with_small_factors_rearranged(Assembly& assembly, const Nest& nest, Product product) {
  const double most_bytes = std::max(bytes_of(nest.output, nest.extents), bytes_of(largest_input(nest), nest.extents));
  bool changed = false;
  for (const auto& [factor, lines] :
       {std::pair(&product.left, product.rows), std::pair(&product.right, product.columns)}) {
    const Operand& operand = factor->operand;
    if (16 * bytes_of(operand, nest.extents) > most_bytes) continue;
    if (operand.order.empty() || runs_along(operand, lines) || runs_along(operand, product.depth)) continue;
    *factor = assembly.rearrange(*factor, factor_axes(product, lines), nest.extents);
    changed = true;
  }
  return changed ? std::optional(canonical(with_factors(nest, product))) : std::nullopt;
}

}  // namespace
}  // namespace box

Offer offer_box(const Nest& nest, const Settings& settings, std::size_t breadth) {
  if (nest.inputs.empty() || nest.parallel.empty()) return {.refusal = "there is no input, or only one output"};
  const std::optional<Product> product = as_product(nest);
  if (nest.combiner && !product) return {.refusal = "the sum is not over products of two tensors"};

  std::vector<box::Approach> approaches;
  Assembly assembly(settings);
  box::add_approaches(approaches, assembly, nest);
  const std::optional<Nest> rearranged =
      product ? box::with_small_factors_rearranged(assembly, nest, *product) : std::nullopt;
  if (rearranged) box::add_approaches(approaches, assembly, *rearranged);
  box::run_searches(approaches);

  std::vector<std::vector<codegen::Implementation>> best(approaches.size());
  parallel_for(best.size(), [&](std::size_t i) { best[i] = box::implement_best(approaches[i], breadth); });
  Offer offer{.refusal = "no box fits in shared memory"};
  for (auto& implementations : best) std::ranges::move(implementations, std::back_inserter(offer.implementations));
  return offer;
}

}  // namespace ricci::cuda
