#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ricci::compiler {

/// Consecutive steps, or launches, that run once for each slice of a product. A slice has a number for each cut, and
/// the last cut's changes fastest.
struct Loop {
  struct Cut {
    std::string label{};  ///< For reports only, as is the thickness.
    std::int64_t thickness = 1;
    std::int64_t count = 1;
  };

  /// Holds in the slices whose number for a cut is from `first` to `last`.
  struct Condition {
    std::size_t cut = 0;
    std::int64_t first = 0;
    std::int64_t last = 0;

    bool operator==(const Condition&) const = default;
  };

  /// A step's buffer, or a launch's argument, lies so many bytes further on for each number of a cut.
  struct Move {
    std::size_t argument = 0;
    std::size_t cut = 0;
    std::int64_t bytes = 0;
  };

  struct Member {
    std::vector<Condition> conditions{};  ///< It runs if all hold. No two are for one cut.
    std::vector<Move> moves{};
  };

  std::vector<Cut> cuts{};
  std::size_t first = 0;  ///< The position of the first member.
  std::vector<Member> members{};
  double overhead = 1;  ///< The product's arithmetic, over that of the same order with no slices.
};

/// A loop has at most 2^40 slices, and each cut at least two.
inline constexpr std::size_t max_cuts = 40;

/// How often a member runs. With no conditions, that is the number of slices.
double count_runs(const Loop& loop, const Loop::Member& member = {});

/// The same for each of `count` steps or launches, in or out of the loops.
std::vector<double> count_runs(const std::vector<Loop>& loops, std::size_t count);

}  // namespace ricci::compiler
