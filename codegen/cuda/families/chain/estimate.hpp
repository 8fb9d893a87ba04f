// The time of a chain. Its constants follow from the hardware's rates and the other families' fits, and were not
// themselves fitted.
#pragma once

#include <cstdint>

#include "codegen/cuda/families/chain/schedule.hpp"

namespace ricci::cuda::chain {

/// A measure of what a link costs with this tile, for choosing among tiles. Infinite if the tile is too large.
double tile_cost(const Chain& chain, const Link& link, const PerAxis& block_tile, const PerAxis& tile,
                 std::int64_t threads, const Target& target);

enum class Banks : std::uint8_t {
  typical,    ///< Vectors and conflicts are taken to be what good layouts give.
  simulated,  ///< They are those of the schedule's own layouts.
};

/// Infinite if the shared tiles do not fit in shared memory.
double estimate_seconds(const Chain& chain, const Schedule& schedule, const Target& target, Banks banks);

}  // namespace ricci::cuda::chain
