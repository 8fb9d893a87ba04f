#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "codegen/cuda/nest/nest.hpp"

namespace ricci::cuda::relay {

/// A reduction that reduces a function of the scores along the swept axes, and the first sweep that can do so.
struct Reduction {
  std::size_t index = 0;
  Body body{};
  std::size_t sweep = 0;
};

/// A nest as two products in a row: see relay.cuh.
struct Relay {
  const Nest* nest = nullptr;
  const Operand* left = nullptr;
  const Operand* right = nullptr;
  const Operand* last = nullptr;

  Axes batch{};
  Axes m{};
  Axes k{};  ///< Of the scores.
  Axes swept{};
  Axes n{};

  std::size_t scores = 0;  ///< Their reduction.
  Reduction weighting{};   ///< The second product. Its body gives the left factor before that is rounded.
  std::vector<Reduction> reductions{};
  std::size_t sweeps = 1;
  Body epilogue{};
};

/// The nest's relay, or why it has none.
std::variant<Relay, std::string> as_relay(const Nest& nest);

}  // namespace ricci::cuda::relay
