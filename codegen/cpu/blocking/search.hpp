#pragma once

#include <cstddef>
#include <vector>

#include "codegen/cpu/blocking/estimate.hpp"

namespace ricci::cpu::blocking {

struct Candidate {
  Choice choice{};
  Estimate estimate{};
};

/// The best few strategies, each with its best cache tile, fastest first.
std::vector<Candidate> search(const Outline& outline, std::size_t count);

}  // namespace ricci::cpu::blocking
