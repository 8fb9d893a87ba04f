// Fits one piece of work to one kernel.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "compiler/shape_free/work.hpp"

namespace ricci::shape_free {

/// A step has at most this many positions, and so fewer than 64 digits.
inline constexpr double most_positions = 0x1p62;

struct Choice {
  const Form* form = nullptr;
  bool is_swapped = false;  ///< The work's left factor is the kernel's right one.
  double seconds = INFINITY;
};

/// The fastest kernel for work that is tidy, if any can do it as it is.
Choice choose_form(const Work& work, const Catalog& catalog);

struct Launch {
  std::size_t form = 0;  ///< Its place in the catalog.
  std::array<compiler::Location, 3> buffers{};
  Parameters parameters{};
  std::vector<std::int64_t> folds{};
  bool is_serial = false;  ///< Whether it is too short to be shared among threads.
};

/// Nothing if its folds cannot be listed.
std::optional<Launch> bind(const Work& work, const Choice& choice, const Catalog& catalog);

/// The time that the work would take at the best pace of any kernel, with nothing wasted.
double ideal_seconds(const Work& work, const Catalog& catalog);

}  // namespace ricci::shape_free
