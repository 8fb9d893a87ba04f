// The cost model of boxes. Its constants were fitted on a Zen 3.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/cpu/box/flow.hpp"

namespace ricci::cpu::box {

/// One phase of the work on a box.
struct Work {
  double runs = 0;
  double instruction_cycles = 0;  ///< For each run, as is the next.
  double memory_cycles = 0;
  double slowdown = 1;  ///< Of the instructions, where data that they use again does not stay near.
};

struct Estimate {
  std::vector<Work> packs{};  ///< For each factor.
  Work core{};
  Work finish{};
  double boxes = 1;        ///< Along the parallel axes.
  double whole_boxes = 1;  ///< The same, with the shorter ones counted in part.

  /// The factor that stays in the cache while the boxes move along the axes that it lacks.
  std::optional<std::size_t> kept{};

  /// Those of all cores together.
  double cycles() const;

  /// From the start to the end, with every core at work.
  double elapsed_cycles(const Target& target) const;

  std::int64_t tasks(const Target& target) const;
};

/// False if the box cannot run, or is too large. The estimate is an argument so that a search allocates nothing.
bool estimate_box(const Flow& flow, const PerAxis& box, Estimate& estimate);

}  // namespace ricci::cpu::box
