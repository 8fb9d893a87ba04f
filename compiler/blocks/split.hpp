#pragma once

#include <optional>

#include "compiler/blocks/stage.hpp"

namespace ricci::blocks {

/// The tasks whose sums are cut into parts, and then the sums of those parts, whose order is fixed.
struct Split {
  Stage parts{};
  Stage totals{};
};

/// Takes from a stage the tasks that would keep a few multiprocessors busy after all the others have ended, or on a
/// CPU those with several terms. Their parts go to `buffer`, and no tensor has the label `part` and keeps it.
std::optional<Split> split_long_tasks(Stage& stage, std::size_t buffer, Label part, const Machine& machine);

}  // namespace ricci::blocks
