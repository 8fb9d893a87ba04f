#pragma once

#include <vector>

#include "codegen/cuda/families/chain/schedule.hpp"

namespace ricci::cuda::chain {

struct Candidate {
  Schedule schedule{};
  double seconds = 0;
};

/// The best block tile and register tiles that are found for each size of block, fastest first, with plain layouts.
/// There are none if even the smallest block tile does not fit in shared memory. It is quick enough for fusion to price
/// chains with.
std::vector<Candidate> choose_block_tiles(const Chain& chain, const Target& target);

/// The schedule with its shared tiles laid out, and its lanes numbered, for wide accesses with few bank conflicts.
Candidate arrange(const Chain& chain, Schedule schedule, const Target& target);

}  // namespace ricci::cuda::chain
