#pragma once

#include <cstdint>
#include <vector>

#include "compiler/shape_free/match.hpp"

namespace ricci::shape_free {

/// Among the locations in the workspace, this `tensor` marks those that count from the start of a route's scratch
/// memory.
inline constexpr std::size_t in_scratch = 1;

/// The launches that do one step.
struct Route {
  struct Leg {
    Work work;
    Choice choice;
  };

  std::vector<Leg> legs{};
  std::int64_t scratch_bytes = 0;
  double seconds = 0;  ///< Infinite if there is no way.
};

/// The fastest that is found. It may copy tensors to other types and layouts, and cut a long sum into parts.
Route find_route(const Work& work, const Catalog& catalog, std::int64_t scratch_limit);

}  // namespace ricci::shape_free
