#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// A slice's number for each cut of its loop.
using SliceNumbers = std::span<const std::int64_t>;

/// Consecutive launches that run in the same slices, or that are in no loop.
struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;
  const compiler::Loop* loop = nullptr;

  const compiler::Loop::Member& member(std::size_t launch) const { return loop->members[launch - loop->first]; }
  double runs() const { return loop == nullptr ? 1 : count_runs(*loop, member(first)); }
  bool moves(std::size_t launch) const { return loop != nullptr && !member(launch).moves.empty(); }

  /// Takes the arguments of one of its launches from the first slice to this one.
  void move(std::size_t launch, std::span<void*> arguments, SliceNumbers slice) const;
};

/// The order in which a recipe's launches run. It points into the recipe.
class LaunchOrder {
 public:
  explicit LaunchOrder(const Recipe& recipe);

  /// Calls `visit(stretch, slice)` for each stretch, as often as it runs.
  template <class Visit>
  void walk(const Visit& visit) const {
    for (const Leg& leg : legs_) {
      const compiler::Loop* loop = leg.front().loop;
      if (loop == nullptr) {
        visit(leg.front(), SliceNumbers());
        continue;
      }
      std::array<std::int64_t, compiler::max_cuts> numbers{};
      for (bool has_slice = true; has_slice; has_slice = advance(*loop, numbers)) {
        for (const Stretch& stretch : leg) {
          if (runs_in(stretch, numbers)) visit(stretch, SliceNumbers(numbers));
        }
      }
    }
  }

 private:
  /// The stretches of one loop, or the one between two loops.
  using Leg = std::vector<Stretch>;

  static bool runs_in(const Stretch& stretch, SliceNumbers slice);

  /// Returns whether there is a next slice.
  static bool advance(const compiler::Loop& loop, std::span<std::int64_t> slice);

  std::vector<Leg> legs_;
};

}  // namespace ricci::runtime
