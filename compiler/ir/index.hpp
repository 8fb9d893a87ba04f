#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/size.hpp"

namespace ricci::ir {

/// The position of an axis in its definition or kernel.
using AxisId = std::size_t;

/// `constant` plus the sum, over the axes, of the coefficient times the position on that axis.
struct Affine {
  std::vector<std::int64_t> coefficients{};  ///< One for each axis.
  std::int64_t constant = 0;

  bool operator==(const Affine&) const = default;
};

/// `constant` plus multiples of the positions on some axes. It lists only the axes that it uses, each once, since a
/// network's one definition may have thousands.
struct Subscript {
  struct Term {
    AxisId axis = 0;
    std::int64_t coefficient = 1;

    bool operator==(const Term&) const = default;
  };

  std::vector<Term> terms{};
  std::int64_t constant = 0;

  bool operator==(const Subscript&) const = default;
};

/// The same sum, with a coefficient for each of `axes` axes.
Affine to_affine(const Subscript& subscript, std::size_t axes);

Subscript to_subscript(const Affine& affine);

/// "24*i + k - 1", given the name of each axis.
std::string to_string(const Affine& affine, std::span<const std::string> axis_names);

}  // namespace ricci::ir
