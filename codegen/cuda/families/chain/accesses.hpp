// Which thread touches which elements of the shared tiles, and in what vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "codegen/cuda/families/chain/schedule.hpp"

namespace ricci::cuda::chain {

/// A thread's part of a shared tile: see chain_link.cuh.
struct View {
  std::size_t shared_tile = 0;
  Walk accesses{};
  std::int64_t width = 1;
  PerAxis items{};
};

struct LinkAccesses {
  Walk corners{};
  Walk depth{};
  Walk terms{};
  std::vector<View> factors{};
  View result{};
};

LinkAccesses link_accesses(const Chain& chain, const Schedule& schedule, const Placement& placement, std::size_t link);

/// The vectors that move between a shared tile and its tensor, in the tensor's memory order. Axes that continue each
/// other on both sides may be walked as one, past the end of the first.
struct Copy {
  Walk accesses{};
  VectorShape vector{};
  VectorAccess shared{};  ///< How a vector lies in the shared tile.
};

Copy input_copy(const Chain& chain, const Schedule& schedule, const Placement& placement, std::size_t shared_tile);
Copy output_copy(const Chain& chain, const Schedule& schedule, const Placement& placement);

/// Whether the results are a function of the sums alone.
bool stores_plainly(const Chain& chain);

}  // namespace ricci::cuda::chain
