#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "codegen/cuda/nest/nest.hpp"
#include "compiler/analysis/online.hpp"

namespace ricci::cuda::relay {

/// Of a tile on wgmma.
inline constexpr std::int64_t most_lines = 128;

/// A factor that is read from memory.
struct Factor {
  ir::Scalar value{};                ///< A 16-bit float.
  std::optional<Operand> operand{};  ///< If it is a plain load, or has been stored.
};

struct Score {
  std::size_t index = 0;  ///< Of its reduction.
  Factor left{};
  Factor right{};
  Axes k{};
};

/// A reduction along the swept axes.
struct Reduction {
  std::size_t index = 0;
  ir::Scalar term{};                       ///< Of a weighting, the weight before it is rounded.
  std::optional<ir::Follower> follower{};  ///< If it follows the peak of its sweep.
  std::optional<Factor> last{};            ///< Of a weighting.
  bool is_scaled = false;  ///< Whether each row of its weights follows the largest so far into the range of f16.
};

/// What is worked out at each point of a sweep.
struct Bodies {
  Body peak{};
  Body terms{};  ///< Of the riders, and then of any weightings.
};

struct Sweep {
  std::optional<std::size_t> peak{};
  std::size_t compared = 0;  ///< A reduction over no axes, which stands for the peak's term.
  std::vector<Reduction> riders{};
  bool multiplies = false;
  Bodies masked{};
  Bodies full{};  ///< For where all masks hold.
};

/// A nest as products in a row: see relay_rows.cuh.
struct Relay {
  Nest nest{};  ///< With its sums in the form in which they follow their peaks.

  Axes batch{};
  Axes m{};
  Axes swept{};
  Axes n{};

  std::vector<Score> scores{};
  std::vector<Reduction> weightings{};
  std::vector<Sweep> sweeps{};
  std::vector<ir::Scalar> masks{};
  Body epilogue{};
};

/// The nest's relay, or why it has none. If each sweep is cut into parts, an axis of the outputs numbers those.
std::variant<Relay, std::string> as_relay(const Nest& nest, std::optional<ir::AxisId> parts = {});

}  // namespace ricci::cuda::relay
