#include "compiler/fusion/form.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::fusion {
namespace {

using ir::Group;
using ir::Scalar;

bool meet(const Axes& left, const Axes& right) { return std::ranges::find_first_of(left, right) != left.end(); }

struct LongStages {
  std::vector<std::size_t> stages{};
  bool are_chained = false;  ///< Whether one needs the result of another.
};

LongStages find_long_stages(const Group& group, const Variation& variation, double max_short_terms) {
  LongStages found;
  std::vector<double> terms;
  std::vector<bool> needs_long;
  for (const ir::Stage& stage : group.stages) {
    double nested_terms = 1;
    bool reads_long = false;
    for_each_node(stage.body, [&](const Scalar& node) {
      const auto* reduced = std::get_if<ir::Reduced>(&node.node);
      if (reduced == nullptr) return;
      reads_long = reads_long || needs_long[reduced->stage];
      if (meet(variation.of_stage(reduced->stage), stage.axes)) {
        nested_terms = std::max(nested_terms, terms[reduced->stage]);
      }
    });
    const bool is_long = terms.emplace_back(positions(group.axes, stage.axes) * nested_terms) > max_short_terms;
    if (is_long) found.stages.push_back(needs_long.size());
    found.are_chained = found.are_chained || (is_long && reads_long);
    needs_long.push_back(is_long || reads_long);
  }
  return found;
}

/// Collects the largest parts of a term that miss some of the result's axes. False if something that is read has all.
bool collect_factors(const Variation& variation, const Scalar& scalar, const Axes& result,
                     std::vector<Scalar>& factors) {
  const Axes axes = variation.of(scalar);
  if (!std::ranges::includes(axes, result)) {
    if (!axes.empty() && std::ranges::count(factors, scalar) == 0) factors.push_back(scalar);
    return factors.size() <= 2;
  }
  return std::holds_alternative<ir::Call>(scalar.node) &&
         std::ranges::all_of(arguments_of(scalar), [&](const Scalar& argument) {
           return collect_factors(variation, argument, result, factors);
         });
}

/// The form of a product by itself, or of one with a stage around it that folds some of its axes.
std::optional<Form> product_form(const Group& group, const Variation& variation, const LongStages& found) {
  if (group.stores.size() != 1 || found.stages.size() > 2) return std::nullopt;
  const Axes stored = varying_axes(group.stores.front().element);
  Axes tiled = stored;
  if (found.stages.size() == 2) {
    const ir::Stage& fold = group.stages[found.stages.back()];
    if (!found.are_chained || meet(fold.axes, stored) || variation.of_stage(found.stages.back()) != stored) return {};
    // Each tile along those axes leaves a partial result, so back ends must know how many there are.
    if (std::ranges::any_of(fold.axes, [&](ir::AxisId axis) { return !group.axes[axis].extent.is_static(); })) {
      return {};
    }
    tiled = join(stored, fold.axes);
  }
  if (variation.of_stage(found.stages.front()) != tiled) return std::nullopt;
  std::optional<TiledProduct> product = as_product(group, variation, found.stages.front());
  if (!product) return std::nullopt;
  return Form{Form::Kind::product, stored, std::move(product)};
}

}  // namespace

Axes join(const Axes& left, const Axes& right) {
  Axes axes;
  std::ranges::set_union(left, right, std::back_inserter(axes));
  return axes;
}

Axes without(const Axes& axes, const Axes& removed) {
  Axes rest;
  std::ranges::set_difference(axes, removed, std::back_inserter(rest));
  return rest;
}

Variation::Variation(const Group& group) : group_(group) {
  for (const ir::Stage& stage : group.stages) stages_.push_back(without(of(stage.body), stage.axes));
}

Axes Variation::of(const Scalar& scalar) const {
  Axes axes = of_node(scalar);
  for (const Scalar& argument : arguments_of(scalar)) axes = join(axes, of(argument));
  return axes;
}

Axes Variation::of_node(const Scalar& node) const {
  if (const auto load = load_of(node)) return varying_axes(group_.loads[*load]);
  if (const auto* reduced = std::get_if<ir::Reduced>(&node.node)) return stages_[reduced->stage];
  if (const auto* position = std::get_if<ir::Position>(&node.node)) {
    return varying_axes(ir::Load{.subscripts = {position->subscript}});
  }
  return {};
}

std::optional<TiledProduct> as_product(const Group& group, const Variation& variation, std::size_t stage) {
  std::vector<Scalar> factors;
  if (!collect_factors(variation, group.stages[stage].body, variation.of_stage(stage), factors) ||
      factors.size() != 2) {
    return std::nullopt;
  }
  return TiledProduct{stage, std::move(factors[0]), std::move(factors[1])};
}

std::optional<Form> form_of(const Group& group, const Variation& variation, double max_short_terms) {
  const LongStages found = find_long_stages(group, variation, max_short_terms);
  Axes reduced;
  if (!found.stages.empty()) {
    if (std::optional<Form> form = product_form(group, variation, found)) return form;
    reduced = group.stages[found.stages.front()].axes;
  }
  if (std::ranges::any_of(found.stages, [&](std::size_t stage) { return group.stages[stage].axes != reduced; })) {
    return {};
  }

  Form form{found.stages.empty() ? Form::Kind::map : Form::Kind::reduction,
            without(varying_axes(group.stores.front().element), reduced)};
  if (found.are_chained) form.kind = Form::Kind::rows;
  for (const Group::Store& store : group.stores) {
    const Axes axes = varying_axes(store.element);
    if (axes == form.parallel) continue;
    if (axes != join(form.parallel, reduced)) return std::nullopt;
    form.kind = Form::Kind::rows;
  }
  return form;
}

}  // namespace ricci::fusion
