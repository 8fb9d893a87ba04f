#pragma once

#include <cstddef>
#include <vector>

#include "codegen/cuda/box/schedule.hpp"

namespace ricci::cuda::box {

/// Up to `count` choices with different boxes, the most promising first. The search is simulated annealing with a fixed
/// seed and number of steps, so the same task always gives the same answer.
std::vector<Choice> search(const Task& task, std::size_t count);

}  // namespace ricci::cuda::box
