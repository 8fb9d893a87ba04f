#include "compiler/fusion/form.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::fusion {
namespace {

using ir::AxisSet;
using ir::Group;
using ir::Scalar;

AxisSet stored_axes(const Group::Store& store) { return ir::set_of(varying_axes(store.element)); }

struct LongStages {
  std::vector<std::size_t> stages{};
  bool are_chained = false;  ///< Whether one needs the result of another.
};

LongStages find_long_stages(const Group& group, const ir::Dag& dag, double max_short_terms) {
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
      if (ir::meet(dag.total(reduced->stage).varies, ir::set_of(stage.axes))) {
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

/// The form of a product by itself, or of one with a stage around it that folds some of its axes.
std::optional<Form> product_form(const Group& group, const ir::Dag& dag, const LongStages& found) {
  // A tile leaves in one order, which suits only stores that are alike. A fold has one result.
  const auto is_like_first = [&](const Group::Store& store) {
    return store.element.subscripts == group.stores.front().element.subscripts;
  };
  if (found.stages.size() > (group.stores.size() == 1 ? 2 : 1) || !std::ranges::all_of(group.stores, is_like_first)) {
    return std::nullopt;
  }
  const AxisSet stored = stored_axes(group.stores.front());
  AxisSet tiled = stored;
  if (found.stages.size() == 2) {
    const AxisSet folded = ir::set_of(group.stages[found.stages.back()].axes);
    if (!found.are_chained || ir::meet(folded, stored) || dag.total(found.stages.back()).varies != stored) return {};
    // Each tile along those axes leaves a partial result, so back ends must know how many there are.
    if (std::ranges::any_of(folded, [&](ir::AxisId axis) { return !group.axes[axis].extent.is_static(); })) return {};
    tiled = ir::united(stored, folded);
  }
  if (dag.total(found.stages.front()).varies != tiled) return std::nullopt;
  std::optional<ir::Contraction> product = as_tiled_product(dag, found.stages.front());
  if (!product) return std::nullopt;
  return Form{Form::Kind::product, stored, found.stages.front(), std::move(product)};
}

}  // namespace

std::optional<ir::Contraction> as_tiled_product(const ir::Dag& dag, std::size_t stage) {
  std::optional<ir::Contraction> contraction = as_contraction(dag, stage);
  return contraction && contraction->has_reuse() ? contraction : std::nullopt;
}

std::optional<Form> form_of(const Group& group, const ir::Dag& dag, double max_short_terms) {
  const LongStages found = find_long_stages(group, dag, max_short_terms);
  AxisSet reduced;
  if (!found.stages.empty()) {
    if (std::optional<Form> form = product_form(group, dag, found)) return form;
    reduced = ir::set_of(group.stages[found.stages.front()].axes);
  }
  const auto differs = [&](std::size_t stage) { return ir::set_of(group.stages[stage].axes) != reduced; };
  if (std::ranges::any_of(found.stages, differs)) return std::nullopt;

  Form form{found.stages.empty() ? Form::Kind::map : Form::Kind::reduction,
            ir::apart_from(stored_axes(group.stores.front()), reduced)};
  if (found.are_chained) form.kind = Form::Kind::rows;
  for (const Group::Store& store : group.stores) {
    const AxisSet axes = stored_axes(store);
    if (axes == form.parallel) continue;
    if (axes != ir::united(form.parallel, reduced)) return std::nullopt;
    form.kind = Form::Kind::rows;
  }
  return form;
}

}  // namespace ricci::fusion
