#include "codegen/cuda/generate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "codegen/cuda/cost.hpp"
#include "codegen/cuda/family.hpp"

namespace ricci::cuda {
namespace {

struct FamilyRow {
  std::string_view name;
  Offer (*offer)(const Nest&, const Settings&, std::size_t);
};

/// In the order of `Family`. The first takes every nest.
constexpr std::array<FamilyRow, 4> families = {
    {{"map", offer_map}, {"reduce", offer_reduce}, {"box", offer_box}, {"gemm", offer_gemm}}};

Offer ranked_offer(const FamilyRow& family, const Nest& nest, const Settings& settings, std::size_t breadth) {
  Offer offer = family.offer(nest, settings, breadth);
  std::ranges::stable_sort(offer.implementations, {}, &codegen::Implementation::predicted_seconds);
  return offer;
}

}  // namespace

codegen::Implementation best_implementation(const Nest& nest, const Settings& settings) {
  codegen::Implementation best = std::move(ranked_offer(families.front(), nest, settings, 1).implementations.front());
  // Little more than a launch cannot be beaten, so the other families' searches are saved.
  if (best.predicted_seconds < 1.5 * launch_seconds) return best;

  std::vector<std::string> declined;
  for (const FamilyRow& family : std::span(families).subspan(1)) {
    Offer offer = ranked_offer(family, nest, settings, 1);
    if (offer.implementations.empty()) {
      declined.push_back(fmt::format("{}: {}", family.name, offer.refusal));
    } else if (offer.implementations.front().predicted_seconds < best.predicted_seconds) {
      best = std::move(offer.implementations.front());
    }
  }
  best.declined = std::move(declined);
  return best;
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

}  // namespace ricci::cuda
