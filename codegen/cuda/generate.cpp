#include "codegen/cuda/generate.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <cmath>
#include "codegen/cuda/model/cost.hpp"

namespace ricci::cuda {
namespace {

double quote(const Target& target, compiler::Pattern pattern, const ir::Kernel& kernel) {
  const Nest nest = make_nest(with_own_buffers(kernel));
  double least = INFINITY;
  for (const FamilyRow& family : families) {
    const Scheduler& scheduler = *family.scheduler;
    if (scheduler.pattern != pattern || (!scheduler.takes_parameters && !nest.parameters.empty())) continue;
    least = std::min(least, scheduler.quote(nest, target));
  }
  return least;
}

bool runs_same_code(const codegen::Implementation& first, const codegen::Implementation& second) {
  return std::ranges::equal(first.routines, second.routines, [](const auto& one, const auto& other) {
    return one.source == other.source && one.geometry == other.geometry;
  });
}

}  // namespace

compiler::CostModel cost_model(const Target& target) {
  return {.rates_for = [target](DType type, Precision) { return rates_of(target, type); },
          .busy_rows = 2.0 * target.multiprocessors,
          .packs_factors = true,
          .guards_factors = true,
          .joins_products = target.has_wgmma,
          .tiles_rows = false,
          .fused_seconds = compiler::memoized(std::bind_front(quote, target))};
}

codegen::Implementation generate(const ir::Kernel& kernel, const Settings& settings) {
  return best_implementation(make_nest(with_own_buffers(kernel)), settings);
}

std::vector<codegen::Implementation> alternatives(const ir::Kernel& kernel, const Settings& settings, Family family,
                                                  std::size_t breadth) {
  return ranked_offer(row_of(family), make_nest(with_own_buffers(kernel)), settings, breadth).implementations;
}

std::vector<codegen::Implementation> shortlist(const ir::Kernel& kernel, const Settings& settings, std::size_t count) {
  constexpr std::size_t breadth = 3;
  constexpr double largest_ratio = 4;  // The model is seldom so far out, and slow kernels take long to time.

  const Nest nest = make_nest(with_own_buffers(kernel));
  const codegen::Implementation best = best_implementation(nest, settings);
  if (is_unbeatable(best) || claimed(nest, settings)) return {best};

  std::vector<codegen::Implementation> leaders;
  std::vector<codegen::Implementation> others;
  for (const FamilyRow& family : families) {
    std::vector<codegen::Implementation> offered = ranked_offer(family, nest, settings, breadth).implementations;
    if (!offered.empty()) leaders.push_back(offered.front());
    std::ranges::move(offered, std::back_inserter(others));
  }
  std::vector<codegen::Implementation> list = {best};
  for (std::vector<codegen::Implementation>* tier : {&leaders, &others}) {
    std::ranges::stable_sort(*tier, {}, &codegen::Implementation::predicted_seconds);
    for (codegen::Implementation& entry : *tier) {
      if (list.size() >= count || entry.predicted_seconds > largest_ratio * best.predicted_seconds) break;
      if (std::ranges::any_of(list, [&](const auto& listed) { return runs_same_code(listed, entry); })) continue;
      list.push_back(std::move(entry));
    }
  }
  return list;
}

}  // namespace ricci::cuda
