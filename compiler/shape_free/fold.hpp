// A fold numbers the points of several axes of a tensor as the positions on one axis of a kernel.
//
// A launch describes it by a list of words: a count, a stride, and then that many pairs of a period and a jump. The
// offset of position q is q times the stride. Then for each pair in turn, q is divided by the period, and q times the
// jump is added. A GPU is given 2^64 over each period, rounded up, so that it can divide by multiplying.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace ricci::shape_free {

/// For all the lists of one launch.
inline constexpr std::size_t most_fold_words = 224;

/// One number for each tensor of a step: its left factor, its right factor and its result.
using PerTensor = std::array<std::int64_t, 3>;
inline constexpr std::size_t left = 0;
inline constexpr std::size_t right = 1;
inline constexpr std::size_t result = 2;

/// One axis of a step, with an extent of at least 2. A tensor that lacks it has a stride of 0.
struct Digit {
  std::int64_t extent = 2;
  PerTensor strides{};
  bool is_summed = false;
};

/// Appends the list of one tensor, for digits of which the first is the fastest. False if reciprocals would not divide
/// every position exactly.
bool append_fold(std::vector<std::int64_t>& words, std::span<const Digit> digits, std::size_t tensor,
                 bool has_reciprocals);

}  // namespace ricci::shape_free
