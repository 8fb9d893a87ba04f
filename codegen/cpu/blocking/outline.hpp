// What the choice of a cache tile needs to know of a kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/cpu/nest/graph.hpp"
#include "codegen/cpu/nest/target.hpp"

namespace ricci::cpu::blocking {

using AxisList = std::vector<ir::AxisId>;
using PerAxis = std::vector<std::int64_t>;

/// An access to the kernel's own buffers.
struct Operand {
  PerAxis strides{};  ///< Without their signs.
  AxisList order{};   ///< Fastest first.
  double element_bytes = 4;
  double bytes = 0;
  bool is_written = false;
  bool is_repeat = false;  ///< Another load brings its lines into the cache.
};

/// A part of the innermost term that may be worked out ahead, for a whole cache tile: one that several terms share, or
/// a load.
struct Factor {
  ir::Scalar value{};
  Axes axes{};
  std::vector<Operand> operands{};
  double instructions = 0;  ///< For each register of it, beside the loads.
};

/// The stores read at most one reduction, the root, which may have others nested in it. Cache tiles cut the stores'
/// axes and the root's, and hold the whole of any other.
struct Outline {
  const ir::Kernel* kernel = nullptr;
  Target target{};
  std::optional<ir::AxisId> vector_axis{};  ///< That the settings ask for.
  PerAxis extents{};
  std::optional<std::size_t> root{};
  std::optional<std::size_t>
      main{};  ///< The reduction that has the most terms. Without one, the stores have the terms.
  AxisList parallel{};
  AxisList stepped{};  ///< The root's.
  Axes summed{};       ///< The main reduction's.

  std::vector<Factor> factors{};
  std::vector<Operand> middle{};  ///< What the other reductions read.
  std::vector<Operand> ends{};    ///< The stores, and what is read for them beside the root.

  /// Axes that play the same part: the same factors vary along them, and they are all summed or all not. In a product
  /// these are its rows, its columns, its batch and its depth.
  std::vector<Axes> groups{};

  std::int64_t lanes = 1;
  double term_instructions = 1;  ///< For each register of terms, given the factors.
};

/// Nothing if the kernel is not of that form, or has too many loads.
std::optional<Outline> outline_of(const Graph& graph, const Target& target);

}  // namespace ricci::cpu::blocking
