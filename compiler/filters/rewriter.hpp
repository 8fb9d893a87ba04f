// What the ways to lower a filter share.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/filters/condition.hpp"
#include "compiler/ir/rewrite.hpp"

namespace ricci::filters {

/// A filtered reduction, taken apart. The tests and the term are in the terms of its definition.
struct Filtered {
  ir::Definition definition{};
  std::vector<Test> tests{};
  ir::Scalar term{};

  ir::Scalar identity() const { return ir::identity(combiner_of(definition.reduction), term.type); }
  const ir::Extent& extent(ir::AxisId axis) const { return definition.axes[axis].extent; }
  ir::AxisSet axes_of(const ir::Scalar& value) const { return ir::set_of(varying_axes(definition, value)); }
  bool reduces_any(const ir::AxisSet& axes) const { return !axes.empty() && *axes.rbegin() >= definition.rank; }

  ir::AxisId add_axis(std::string name, const ir::Extent& length);
};

/// What a sort makes: see `sorted` in compiler/ir/traversal.hpp.
struct Table {
  ir::Scalar value{};
  ir::AxisId entry = 0;

  ir::Scalar at(Filtered& filtered, const ir::Image& place) const {
    return displace(filtered.definition.loads, value, {{{entry, place}}});
  }
};

/// Appends lowered definitions to a program.
class Rewriter {
 public:
  /// A way says whether it took the reduction. If not, it has left the program as it was.
  using Way = bool (*)(Rewriter& rewriter, Filtered filtered);

  /// The first of the ways that takes a filter lowers it. If none does, it stays.
  Rewriter(ir::Program& program, std::vector<Way> ways, compiler::CostModel costs = {})
      : program_(program), ways_(std::move(ways)), costs_(std::move(costs)) {}

  const ir::Program& program() const { return program_; }
  const compiler::CostModel& costs() const { return costs_; }
  void run();

  void add(ir::Definition definition);

  /// Adds the definition, with these axes to reduce and this body.
  void finish(const Filtered& filtered, const ir::AxisSet& reduced, ir::Scalar body);

  /// Adds a temporary that holds a part of the work, and returns its value.
  ir::Scalar store(Filtered& filtered, const ir::Part& part);
  ir::Scalar store(Filtered& filtered, const ir::Part& part, ir::Reduction reduction);

  /// Adds a table of the positions on an axis, by a key that varies along no other and lies from 0 to `bins`.
  Table sort(Filtered& filtered, ir::AxisId terms, const ir::Scalar& key, const ir::Size& bins);

  /// Takes the sum over some axes, and all the tests, into the term.
  void reduce_first(Filtered& filtered, const ir::AxisSet& axes);

  /// Where the value reads a temporary of which the displacement leaves far fewer elements, it reads only those
  /// instead, from a temporary of their own.
  ir::Scalar narrow_sources(Filtered& filtered, const ir::Scalar& value, const ir::Displacement& displacement);

  ir::Scalar value_of(Filtered& filtered, const ir::Size& size) const;

  /// Whether a position lies on an axis. It leaves out a test that is known to hold.
  ir::Scalar is_inside(Filtered& filtered, const Linear& position, const ir::Extent& extent) const;

  /// The definition that could take the place of a load.
  const ir::Definition* source_of(const ir::Definition& reader, const ir::Scalar& leaf) const;

 private:
  ir::Scalar spelt_out(ir::Definition& definition, const ir::Scalar& condition) const;

  ir::Program& program_;
  std::vector<Way> ways_;
  compiler::CostModel costs_;
  std::map<ir::TensorId, ir::Definition> sources_;  ///< Of the temporaries, before they were lowered.
  std::vector<bool> is_needed_whole_;
};

/// The term under the tests, if there are any.
ir::Scalar filtered_by(const std::vector<Test>& tests, ir::Scalar term);

/// The greatest of the lower limits, or the least of the upper ones.
ir::Scalar tightest(const std::vector<Bound>& bounds, bool is_upper, ir::Scalar otherwise);

// The ways, each in the file of its last word but for the first, which is in product.cpp.
bool keep_product_if_dense(Rewriter& rewriter, Filtered filtered);
bool keep_product(Rewriter& rewriter, Filtered filtered);
bool split_alternatives(Rewriter& rewriter, Filtered filtered);
bool lower_to_window(Rewriter& rewriter, Filtered filtered);
bool lower_to_scatter(Rewriter& rewriter, Filtered filtered);
bool lower_to_scan(Rewriter& rewriter, Filtered filtered);
bool lower_to_segment(Rewriter& rewriter, Filtered filtered);
bool lower_to_covering(Rewriter& rewriter, Filtered filtered);

/// The way that takes any filter.
bool lower_to_mask(Rewriter& rewriter, Filtered filtered);

/// A reduction of up to this many terms is best left whole, with a mask.
inline constexpr double few_terms = 8;

}  // namespace ricci::filters
