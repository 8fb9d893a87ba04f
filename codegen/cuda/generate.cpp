#include "codegen/cuda/generate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include <optional>
#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/families/reduce/rows.hpp"
#include "codegen/cuda/model/cost.hpp"

namespace ricci::cuda {
namespace {

struct FamilyRow {
  std::string_view name;
  Offer (*offer)(const Nest&, const Settings&, std::size_t);
  bool takes_parameters = false;
};

/// In the order of `Family`. The first takes every nest.
constexpr std::array<FamilyRow, 6> families = {{{"map", offer_map, true},
                                                {"reduce", offer_reduce, true},
                                                {"box", offer_box, true},
                                                {"gemm", offer_gemm},
                                                {"chain", offer_chain},
                                                {"relay", offer_relay}}};

Offer ranked_offer(const FamilyRow& family, const Nest& nest, const Settings& settings, std::size_t breadth) {
  if (!family.takes_parameters && !nest.parameters.empty()) return {.refusal = "it needs static extents and strides"};
  Offer offer = family.offer(nest, settings, breadth);
  std::ranges::stable_sort(offer.implementations, {}, &codegen::Implementation::predicted_seconds);
  return offer;
}

/// Little more than a launch cannot be beaten, so searches for something better are saved.
bool is_unbeatable(const codegen::Implementation& implementation) {
  return implementation.predicted_seconds < 1.5 * launch_seconds;
}

/// Other ways sum a row again for each of its elements, which is ruinous if the row is far longer than is typical.
std::optional<codegen::Implementation> for_dynamic_rows(const Nest& nest, const Settings& settings) {
  const auto is_dynamic = [&](const ir::Stage& stage) { return nest.is_dynamic(stage.axes); };
  if (std::ranges::none_of(nest.kernel().stages, is_dynamic)) return std::nullopt;
  const std::vector<codegen::Implementation> offered = row_implementations(nest, settings);
  if (offered.empty()) return std::nullopt;
  codegen::Implementation best = std::ranges::min(offered, {}, &codegen::Implementation::predicted_seconds);
  best.declined = {"the others: they would repeat sums of a dynamic length"};
  return best;
}

bool runs_same_code(const codegen::Implementation& first, const codegen::Implementation& second) {
  return std::ranges::equal(first.routines, second.routines, [](const auto& one, const auto& other) {
    return one.source == other.source && one.geometry == other.geometry;
  });
}

}  // namespace

codegen::Implementation best_implementation(const Nest& nest, const Settings& settings) {
  std::optional<codegen::Implementation> best = for_dynamic_rows(nest, settings);
  if (best) return std::move(*best);
  std::size_t winner = 0;
  std::vector<std::string> verdicts;
  for (const FamilyRow& family : families) {
    if (verdicts.size() == 1 && is_unbeatable(*best)) {
      verdicts.emplace_back("the others: none can be much quicker than a launch");
      break;
    }
    Offer offer = ranked_offer(family, nest, settings, 1);
    if (!offer.implementations.empty()) {
      codegen::Implementation& offered = offer.implementations.front();
      offer.refusal = fmt::format("it would take {:.1f} us", offered.predicted_seconds * 1e6);
      if (!best || offered.predicted_seconds < best->predicted_seconds) {
        best = std::move(offered);
        winner = verdicts.size();
      }
    }
    verdicts.push_back(fmt::format("{}: {}", family.name, offer.refusal));
  }
  verdicts.erase(verdicts.begin() + static_cast<std::ptrdiff_t>(winner));
  best->declined = std::move(verdicts);
  return std::move(*best);
}

codegen::Implementation generate(const ir::Kernel& kernel, const Settings& settings) {
  return best_implementation(make_nest(with_own_buffers(kernel)), settings);
}

std::vector<codegen::Implementation> alternatives(const ir::Kernel& kernel, const Settings& settings, Family family,
                                                  std::size_t breadth) {
  return ranked_offer(families.at(static_cast<std::size_t>(family)), make_nest(with_own_buffers(kernel)), settings,
                      breadth)
      .implementations;
}

std::vector<codegen::Implementation> shortlist(const ir::Kernel& kernel, const Settings& settings, std::size_t count) {
  constexpr std::size_t breadth = 3;
  constexpr double largest_ratio = 4;  // The model is seldom so far out, and slow kernels take long to time.

  const Nest nest = make_nest(with_own_buffers(kernel));
  const codegen::Implementation best = best_implementation(nest, settings);
  if (is_unbeatable(best) || for_dynamic_rows(nest, settings)) return {best};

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
