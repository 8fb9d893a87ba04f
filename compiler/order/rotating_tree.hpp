#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/order/network.hpp"
#include "compiler/order/random.hpp"

namespace ricci::order {

/// A thinner slice for one label.
struct Cut {
  Label label = 0;
  double thickness = 1;
};

/// A tree of pairs that is changed in place, by *rotations*: (a b) c becomes (a c) b. One changes only two steps and
/// one temporary, so it is priced in a time that does not depend on the size of the tree.
class RotatingTree {
 public:
  RotatingTree(const Network& network, const compiler::Rates& rates, const SlicedTree& tree);

  /// Prices the tree for these slices. A step whose result has more than `most_elements` is dearer by its excess.
  void set_slices(const Thicknesses& thicknesses, double most_elements = HUGE_VAL);

  /// Leaves out of the sweeps each subtree in which no result is larger than both of its operands. That simplifies the
  /// network, often to a fraction of its size.
  void freeze_absorptions();
  void thaw();

  /// Tries a rotation at each step, and returns how many it tried. One that makes its two steps dearer by a factor f
  /// is taken with the probability f^(-1 / temperature).
  std::size_t sweep(double temperature, Random& random);

  /// Of all slices and of adding them up, but for the first launch of each step.
  double seconds() const;

  /// What `seconds` would be after each of these cuts alone, with no step made dearer. One pass prices them all.
  static constexpr std::size_t max_cuts_priced = 64;
  std::vector<double> seconds_after(std::span<const Cut> cuts);

  /// An estimate of the workspace. What no slice changes is worked out first and then held.
  double peak_bytes() const;

  const Thicknesses& thicknesses() const { return thicknesses_; }

  /// For each label, the sum of the squares of the sizes of the temporaries that have it.
  std::vector<double> bulk_by_label() const;

  Tree pairs() const;

 private:
  using Index = std::uint32_t;

  struct Node {
    std::vector<Index> labels{};  ///< In any order.
    std::array<Index, 2> children{};
    double elements = 1;
    double seconds = 0;
    bool varies = false;  ///< It differs from slice to slice.
    bool is_free = false;
  };

  /// A label is in a set if its mark for that set is the present stamp, so no set is ever cleared.
  struct Marks {
    std::array<double, 2> factors{1, 1};  ///< 1 and the thickness, to be picked without a branch.
    std::uint64_t in_stayer = 0;
    std::uint64_t in_leaver = 0;
    std::uint64_t outside = 0;
  };

  double price_in_slices(double positions, double moved, double slices) const;
  double price(double positions, double moved, double kept, bool varies) const;
  double count_positions(const Node& step);
  void try_rotation(Node& upper, std::uint64_t bits, double temperature);

  /// The steps, each after those that it reads.
  std::vector<Index> steps_in_order() const;

  const Network& network_;
  double seconds_per_position_;
  double seconds_per_element_;
  double launch_seconds_;
  Thicknesses thicknesses_;
  double slices_ = 1;
  bool adds_slices_ = false;
  double most_elements_ = HUGE_VAL;
  std::vector<Node> nodes_;  ///< The operands, and then the steps. The last is the root.
  std::vector<Index> free_steps_;
  std::vector<Marks> marks_;
  std::uint64_t stamp_ = 0;
};

}  // namespace ricci::order
