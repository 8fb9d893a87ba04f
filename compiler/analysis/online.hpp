// Sums that can be taken in the same pass as a reduction that they read.
//
// Let m be the maximum of x along some axes. A sum along those axes of u * exp(c * x + r), where r is any function of
// finished reductions, equals exp(c * m + r) times the sum of u * exp(c * (x - m)). In that form a running maximum can
// stand for m: when it grows, one factor repairs the total so far.
//
// Likewise the squares of x - r can be summed about any pivot p, along with the sum s of x - p. When the pivot moves
// by d, as it does at last to r, a total of n squares grows by d * (n * d - 2 * s).
#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "compiler/ir/kernel.hpp"

namespace ricci::ir {

/// A sum whose terms read a minimum or a maximum only through one factor, exp(rate * (x - reference_of(peak))).
struct Follower {
  std::size_t peak = 0;
  double rate = 1;
};

/// Rewrites each sum that can follow a peak in that form, and returns those sums. What is left of a term multiplies the
/// total wherever that is read. Reductions keep their numbers.
std::map<std::size_t, Follower> follow_peaks(Kernel& kernel);

/// A sum of the squares of x - centre, where the centre is a multiple of the sum of x, as in a variance.
struct Spread {
  std::size_t sum = 0;
  Scalar centre{};
};

std::optional<Spread> as_spread(const Kernel& kernel, std::size_t reduction);

/// Whether a follower's term, or a factor of it, is just that exponential. It then lies between 0 and 1.
bool is_exponential(const Scalar& term);

/// The peak, or the nearest finite number. So a start of nothing but -inf adds zeros, and no NaN.
Scalar reference_of(Scalar peak);

/// What multiplies a follower's total when its peak moves.
Scalar repair_of(const Follower& follower, Scalar old_peak, Scalar new_peak);

/// Has all that reads a reduction read its product with `factor`, which must not vary along its axes.
void scale_readers(Kernel& kernel, std::size_t reduction, const Scalar& factor);

/// Adds a reduction over no axes, whose value is a peak's term, and returns its number. A back end hands that to the
/// terms of the followers, which then need not work it out again.
std::size_t add_compared(Kernel& kernel, std::size_t peak);

/// A follower's term that reads it.
Scalar reading_compared(const Kernel& kernel, Scalar term, std::size_t compared);

}  // namespace ricci::ir
