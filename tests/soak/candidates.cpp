#include "tests/soak/candidates.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace ricci::soak {
namespace {

using cuda::Family;

/// How many of each kind a family that searches is asked for.
constexpr std::int64_t widest_search = 4;

/// A slower kernel would hold up every process, and might be taken to hang.
constexpr double longest_predicted_seconds = 0.03;

/// The rare engines are for tensors that dwarf the card.
cuda::Target draw_card(cuda::Target card, const Aim& aim, test::Random& random) {
  const bool is_for_rare_engine = !aim.engine.empty();
  if (random.chance(is_for_rare_engine ? 0.9 : 0.5)) card.multiprocessors = random.pick(std::array{1, 1, 2, 8});
  if (random.chance(is_for_rare_engine ? 0.7 : 0.25)) card.cache_bytes = 4096;
  if (random.chance(0.2)) card.memory_bytes_per_second /= 100;
  if (aim.family == Family::chain && random.chance(0.3)) card.shared_bytes /= 8;  // For sums in steps.
  return card;
}

bool takes_engine(const codegen::Implementation& implementation, std::string_view engine) {
  return std::ranges::any_of(implementation.routines, [&](const codegen::Routine& routine) {
    return routine.schedule.find(engine) != std::string::npos;
  });
}

/// Each block that loops over the work is left with much of it.
void cut_persistent_grids(codegen::Implementation& implementation, std::int64_t clusters) {
  for (codegen::Routine& routine : implementation.routines) {
    codegen::Geometry& geometry = routine.geometry;
    if (geometry.blocks_per_multiprocessor > 0) {
      geometry.blocks = std::min(geometry.blocks, clusters * geometry.cluster);
    }
  }
}

}  // namespace

codegen::Implementation draw_candidate(const ir::Kernel& kernel, const cuda::Settings& settings, const Aim& aim,
                                       test::Random& random) {
  cuda::Settings drawn = settings;
  drawn.target = draw_card(settings.target, aim, random);
  const auto breadth = static_cast<std::size_t>(random.between(1, widest_search));
  std::vector<Family> families(cuda::families.size());
  std::ranges::transform(cuda::families, families.begin(), &cuda::FamilyRow::family);
  random.shuffle(families);
  std::iter_swap(families.begin(), std::ranges::find(families, aim.family));
  for (const Family family : families) {
    std::vector<codegen::Implementation> offered = cuda::alternatives(kernel, drawn, family, breadth);
    std::erase_if(offered, [](const auto& each) { return each.predicted_seconds > longest_predicted_seconds; });
    if (offered.empty()) continue;
    random.shuffle(offered);
    const auto aimed = std::ranges::find_if(offered, [&](const auto& each) { return takes_engine(each, aim.engine); });
    codegen::Implementation candidate = std::move(aimed == offered.end() ? offered.front() : *aimed);
    if (random.chance(0.3)) cut_persistent_grids(candidate, random.between(1, 5));
    return candidate;
  }
  return cuda::generate(kernel, settings);
}

}  // namespace ricci::soak
