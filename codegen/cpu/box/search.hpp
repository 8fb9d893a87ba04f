#pragma once

#include <cstddef>
#include <vector>

#include "codegen/cpu/box/estimate.hpp"

namespace ricci::cpu::box {

struct Candidate {
  Choice choice{};
  Estimate estimate{};
};

/// The best few strategies, each with its best box, fastest first.
std::vector<Candidate> search(const Outline& outline, std::size_t count);

}  // namespace ricci::cpu::box
