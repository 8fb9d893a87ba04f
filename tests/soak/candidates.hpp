#pragma once

#include <string_view>

#include "codegen/cuda/generate.hpp"
#include "tests/support/random.hpp"

namespace ricci::soak {

/// The way through the back end that a subject is meant to take.
struct Aim {
  cuda::Family family = cuda::Family::map;
  std::string_view engine{};  ///< Text that the schedule of one of its routines holds.
};

/// Any implementation that a family offers, however the cost model ranks it: one that meets the aim, if it can. It is
/// often scheduled for a smaller card, so that tensors of a moderate size get the tiles, raster groups and pairs of
/// huge ones.
codegen::Implementation draw_candidate(const ir::Kernel& kernel, const cuda::Settings& settings, const Aim& aim,
                                       test::Random& random);

}  // namespace ricci::soak
