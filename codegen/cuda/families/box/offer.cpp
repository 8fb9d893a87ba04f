#include <algorithm>
#include <deque>
#include <iterator>

#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/families/box/emit.hpp"
#include "codegen/cuda/families/box/estimate.hpp"
#include "codegen/cuda/families/box/padding.hpp"
#include "codegen/cuda/families/box/search.hpp"
#include "codegen/cuda/families/epilogue_reduction.hpp"
#include "codegen/cuda/families/family.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/parallel.hpp"

namespace ricci::cuda {
namespace box {
namespace {

constexpr int search_rounds = 3;

/// The search ignores bank conflicts, so this many more of its tiles are looked at closely.
constexpr std::size_t spare_tiles = 11;

/// Each input of a transpose has a shared tile and an unrolled copy.
constexpr std::size_t most_inputs = 16;

struct Candidate {
  Task task;
  Choice choice;
  double seconds;
};

std::optional<Schedule> padded_schedule(const Task& task, const Choice& choice) {
  const std::optional<Schedule> schedule = make_schedule(task, choice);
  return schedule ? std::optional(pad_shared_tiles(task, *schedule)) : std::nullopt;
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
  add_variants(&Product::m, task.product.left.operand);
  add_variants(&Product::n, task.product.right.operand);
  return tasks;
}

/// The best tiles for a task, each with its best numbering, fastest first.
std::vector<Candidate> candidates_for(const Search& search, std::size_t count) {
  const Task& task = search.task();
  const std::vector<Task> variants = numberings(task);
  std::vector<Candidate> candidates;
  for (const Choice& choice : search.best(count + spare_tiles)) {
    // Conflicts only add time, so no later tile can do better than this one does without them.
    const std::optional<Schedule> ideal = make_schedule(task, choice);
    if (!ideal || (candidates.size() == count && total_seconds(task, *ideal) >= candidates.back().seconds)) break;
    std::vector<Candidate> numbered;
    for (const Task& variant : variants) {
      if (const auto schedule = padded_schedule(variant, choice)) {
        numbered.push_back({variant, choice, total_seconds(variant, *schedule)});
      }
    }
    candidates.push_back(std::ranges::min(numbered, {}, &Candidate::seconds));
    std::ranges::stable_sort(candidates, {}, &Candidate::seconds);
    candidates.resize(std::min(count, candidates.size()));
  }
  return candidates;
}

/// Gives nothing if the sum is split, and the tile has no room for sums that are wider than the output's elements.
std::optional<codegen::Implementation> implement(Assembly assembly, const Nest& whole, const Candidate& candidate) {
  const Task& task = candidate.task;
  const std::optional<Schedule> planned = make_schedule(task, candidate.choice);
  if (!planned) return {};
  bool fits = false;
  const auto add_part = [&](const Nest& part) {
    const Task own = make_task(part, *task.settings, task.scratch_left, task.engine, task.product);
    const std::optional<Schedule> schedule = padded_schedule(own, candidate.choice);
    fits = schedule && schedule->splits == planned->splits;
    if (fits) assembly.add(emit(own, *schedule), estimate_seconds(own, *schedule));
  };
  if (task.nest->epilogue_reduction) {
    assembly.add_parts(whole, *task.nest, planned->parts, add_part);
  } else {
    assembly.add_split_sum(*task.nest, planned->splits, add_part);
  }
  return fits ? std::optional(assembly.take()) : std::nullopt;
}

/// One way to go about the nest: the routines that come first, if any, and the search for a tile after them.
struct Approach {
  Assembly assembly;
  Search search;

  double seconds() const { return assembly.seconds() + search.best_seconds(); }
};

/// The approaches, and the nests that their tasks point to.
struct Approaches {
  std::deque<Nest> nests;
  std::vector<Approach> all;

  void add(const Assembly& assembly, Nest kept, const std::optional<Product>& product) {
    if (assembly.scratch_left() < 0) return;
    const Nest& nest = nests.emplace_back(std::move(kept));
    const auto search = [&](EngineKind engine, const Product& groups) {
      all.push_back({assembly, Search(make_task(nest, assembly.settings(), assembly.scratch_left(), engine, groups))});
    };
    search(product ? EngineKind::plain : EngineKind::none, product.value_or(Product{}));
    if (product && unit_for(nest, *product, assembly.settings())) {
      search(EngineKind::tensor, *product);
      search(EngineKind::tensor, transposed(*product));
    }
  }
};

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

std::vector<codegen::Implementation> implement_best(const Approach& approach, const Nest& whole, std::size_t count) {
  std::vector<codegen::Implementation> implementations;
  for (const Candidate& candidate : candidates_for(approach.search, count)) {
    if (auto implementation = implement(approach.assembly, whole, candidate)) {
      implementations.push_back(std::move(*implementation));
    }
  }
  return implementations;
}

/// A factor may be worth storing first if it takes work, or if many tiles read it and its fastest axis is neither the
/// output's fastest of those that they share, nor the sum's. In a large product in f64, that costs little enough to be
/// worth it just to merge the axes of the sum.
bool may_pay_to_store(const Nest& nest, const Product& product, const Factor& factor, const Axes& lines) {
  const Operand& operand = factor.operand;
  if (factor.kind != Factor::Kind::plain) return true;
  const std::int64_t uses = volume(without(nest.parallel, operand.order), nest.extents);
  if (ir::part_type(nest.type()) == DType::f64 && product.k.size() > 1 && uses >= 1024) return true;
  return 16 * operand.bytes <= std::max(nest.output().bytes, largest_input(nest).bytes) && !operand.order.empty() &&
         !runs_along(operand, lines) && !runs_along(operand, product.k);
}

/// A factor that ends in a widening cast is stored without it, and so stays real, or 16 bits wide.
DType narrow_type(const Factor& factor) {
  return std::min(factor.value.type, uncast(factor).type,
                  [](DType a, DType b) { return ricci::size_of(a) < ricci::size_of(b); });
}

/// In a large product in f64, a sum of odd length may be worth making even, so that copies move 16 bytes.
bool may_pay_to_pad(const Nest& nest, const Product& product) {
  const auto is_long = [&](const Axes& group) { return volume(group, nest.extents) >= 128; };
  return nest.type() == DType::f64 && zeros_add_nothing(product) && nest.kernel().reductions.size() == 1 &&
         nest.parameters.empty() && volume(product.k, nest.extents) % 2 == 1 && is_long(product.m) &&
         is_long(product.n) && is_long(product.k);
}

void add_padded_product(Approaches& approaches, Nest nest, const Product& product, const Settings& settings) {
  Assembly assembly(settings);
  assembly.store_padded_factors(nest, product);
  if (const std::optional<Product> padded = as_product(nest)) approaches.add(assembly, std::move(nest), padded);
}

/// Adds the product as it is, and with some factors stored first.
void add_product(Approaches& approaches, Nest nest, Product product, const Settings& settings) {
  Assembly assembly(settings);
  if (product.left.kind != Factor::Kind::compound && product.right.kind != Factor::Kind::compound) {
    approaches.add(assembly, nest, product);
  }
  const bool stores_left = may_pay_to_store(nest, product, product.left, product.m);
  const bool stores_right = may_pay_to_store(nest, product, product.right, product.n);
  if (!stores_left && !stores_right) return;
  if (stores_left) assembly.store_factor(nest, product, &Product::left, product.m, narrow_type(product.left));
  if (stores_right) assembly.store_factor(nest, product, &Product::right, product.n, narrow_type(product.right));
  if (nest.epilogue_reduction) {
    approaches.add(assembly, std::move(nest), product);
    return;
  }
  // The new layouts may let axes merge.
  nest = make_nest(canonical(nest.bound));
  if (const std::optional<Product> merged = as_product(nest)) approaches.add(assembly, std::move(nest), merged);
}

/// Adds all that the family can do with a nest. If that is nothing, it returns the reason.
std::string add_approaches(Approaches& approaches, const Nest& nest, const Settings& settings) {
  if (const std::optional<Product> inner = product_inside(nest)) {
    const Axes reduced =
        joined(reduces(nest, inner->m) ? inner->m : Axes{}, reduces(nest, inner->n) ? inner->n : Axes{});
    if (!reduced.empty() && !nest.is_dynamic(reduced)) {
      add_product(approaches, reduce_in_epilogue(nest, reduced), *inner, settings);
    }
  }
  if (nest.inputs.empty() || nest.parallel.empty()) return "there is no input, or only one output";
  if (!stores_by_tiles(nest)) return "no output has every axis";
  if (nest.sums.empty()) {
    if ((nest.epilogue.inputs.empty() || nest.epilogue.inputs.size() > most_inputs) &&
        !is_stencil_in_one_layout(nest)) {
      return "it copies from 1 to 16 tensors";
    }
    approaches.add(Assembly(settings), nest, {});
  } else if (const std::optional<Product> product = as_product(nest)) {
    add_product(approaches, nest, *product, settings);
    if (may_pay_to_pad(nest, *product)) add_padded_product(approaches, nest, *product, settings);
  } else {
    return "the sum's term is not a function of two tensors";
  }
  return "its factors do not fit in the memory limit";
}

}  // namespace
}  // namespace box

namespace {

Offer offer_box(const Nest& nest, const Settings& settings, std::size_t breadth) {
  box::Approaches approaches;
  std::string refusal = box::add_approaches(approaches, nest, settings);
  if (approaches.all.empty()) return {.refusal = std::move(refusal)};
  box::run_searches(approaches.all);

  std::vector<std::vector<codegen::Implementation>> best(approaches.all.size());
  parallel_for(best.size(), [&](std::size_t i) { best[i] = box::implement_best(approaches.all[i], nest, breadth); });
  Offer offer{.refusal = "no tile fits in shared memory and the memory limit"};
  for (auto& implementations : best) std::ranges::move(implementations, std::back_inserter(offer.implementations));
  return offer;
}

}  // namespace

const Scheduler box_scheduler = {.offer = offer_box, .takes_parameters = true};

}  // namespace ricci::cuda
