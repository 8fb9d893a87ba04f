#include "compiler/fusion/form.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "compiler/analysis/traversed.hpp"
#include "compiler/analysis/weighted_sum.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::fusion {
namespace {

using ir::AxisSet;
using ir::Group;
using ir::Scalar;

AxisSet stored_axes(const Group::Store& store) { return ir::set_of(varying_axes(store.element)); }

struct LongReductions {
  std::vector<std::size_t> reductions{};
  bool are_chained = false;  ///< Whether one needs the result of another.
};

LongReductions find_long_reductions(const Group& group, const ir::Dag& dag, double max_short_terms) {
  LongReductions found;
  std::vector<double> terms;
  std::vector<bool> needs_long;
  for (const ir::Reduce& reduction : group.reductions) {
    double nested_terms = 1;
    bool reads_long = false;
    for_each_node(reduction.body, [&](const Scalar& node) {
      const auto* reduced = std::get_if<ir::Reduced>(&node.node);
      if (reduced == nullptr) return;
      reads_long = reads_long || needs_long[reduced->reduction];
      if (ir::meet(dag.total(reduced->reduction).varies, ir::set_of(reduction.axes))) {
        nested_terms = std::max(nested_terms, terms[reduced->reduction]);
      }
    });
    const bool is_long = terms.emplace_back(positions(group.axes, reduction.axes) * nested_terms) > max_short_terms;
    if (is_long) found.reductions.push_back(needs_long.size());
    found.are_chained = found.are_chained || (is_long && reads_long);
    needs_long.push_back(is_long || reads_long);
  }
  return found;
}

/// A tile leaves in one order, which suits only such stores.
bool stores_alike(const Group& group) {
  return std::ranges::all_of(group.stores, [&](const Group::Store& store) {
    return store.element.subscripts == group.stores.front().element.subscripts;
  });
}

/// The form of a product by itself, or of one with a reduction around it that reduces some of its axes.
std::optional<Form> product_form(const Group& group, const ir::Dag& dag, const LongReductions& found) {
  // An epilogue reduction has one result.
  if (found.reductions.size() > (group.stores.size() == 1 ? 2 : 1) || !stores_alike(group)) return std::nullopt;
  const AxisSet stored = stored_axes(group.stores.front());
  AxisSet tiled = stored;
  if (found.reductions.size() == 2) {
    const AxisSet outer = ir::set_of(group.reductions[found.reductions.back()].axes);
    if (!found.are_chained || ir::meet(outer, stored) || dag.total(found.reductions.back()).varies != stored) return {};
    // Each tile along those axes leaves a partial result, so back ends must know how many there are.
    if (std::ranges::any_of(outer, [&](ir::AxisId axis) { return !group.axes[axis].extent.is_static(); })) return {};
    tiled = ir::united(stored, outer);
  }
  if (dag.total(found.reductions.front()).varies != tiled) return std::nullopt;
  std::optional<ir::Contraction> product = as_tiled_product(dag, found.reductions.front());
  if (!product) return std::nullopt;
  return Form{Form::Kind::product, stored, {{found.reductions.front(), std::move(*product)}}};
}

/// The form of independent products that are read together.
std::optional<Form> joint_form(const Group& group, const ir::Dag& dag, const LongReductions& found) {
  constexpr std::size_t most_products = 4;
  const std::vector<std::size_t>& reductions = found.reductions;
  if (found.are_chained || reductions.size() < 2 || reductions.size() != group.reductions.size() ||
      reductions.size() > most_products || !stores_alike(group)) {
    return std::nullopt;
  }
  Form form{Form::Kind::product, stored_axes(group.stores.front())};
  for (const std::size_t reduction : reductions) {
    const std::optional<ir::Contraction> product = as_tiled_product(dag, reduction);
    if (!product || !product->is_bilinear || dag.total(reduction).varies != form.parallel) return std::nullopt;
    for (const ir::Contraction::Factor& factor : {product->a, product->b}) {
      const DType type = group.reductions[reduction].numerics.factor_type(factor.narrow_type);
      if (!ir::is_half_float(type) || !is_cast_load(dag, factor.node)) return std::nullopt;
    }
    form.products.emplace(reduction, *product);
    const ir::Contraction& first = form.products.begin()->second;
    if (std::set{first.m, first.n} != std::set{product->m, product->n}) return std::nullopt;
  }
  std::vector<Scalar> values(group.stores.size());
  std::ranges::transform(group.stores, values.begin(), &Group::Store::value);
  std::set<ir::NodeId> factors;
  for (const ir::Contraction& product : std::views::values(form.products)) {
    factors.insert({product.a.node, product.b.node});
  }
  const bool are_siblings = reductions.size() == 2 && factors.size() == 3;
  return are_siblings || common_weights(values, reductions) ? std::optional(form) : std::nullopt;
}

std::optional<Form> traversed_form(const Group& group, const ir::Dag& dag) {
  const AxisSet stored = stored_axes(group.stores.front());
  std::vector<ir::Extent> extents(group.axes.size());
  std::ranges::transform(group.axes, extents.begin(), &ir::Axis::extent);
  const auto is_alike = [&](const Group::Store& store) { return stored_axes(store) == stored; };
  constexpr std::ptrdiff_t most_traversals = 8;  // Each takes a register in every thread.
  if (std::ranges::count_if(group.reductions, ir::is_marked, &ir::Reduce::body) > most_traversals ||
      !std::ranges::all_of(group.stores, is_alike) || !find_traversed(dag, group.reductions, extents, stored)) {
    return {};
  }
  return Form{Form::Kind::traversal, stored};
}

}  // namespace

std::optional<ir::Contraction> as_tiled_product(const ir::Dag& dag, std::size_t reduction) {
  std::optional<ir::Contraction> contraction = as_contraction(dag, reduction);
  return contraction && contraction->has_reuse() ? contraction : std::nullopt;
}

std::optional<Form> form_of(const Group& group, const ir::Dag& dag, double max_short_terms,
                            const compiler::CostModel& costs) {
  if (ir::has_traversal(group.reductions)) return traversed_form(group, dag);
  const LongReductions found = find_long_reductions(group, dag, max_short_terms);
  AxisSet reduced;
  if (!found.reductions.empty()) {
    if (std::optional<Form> form = product_form(group, dag, found)) return form;
    if (std::optional<Form> form = costs.joins_products ? joint_form(group, dag, found) : std::nullopt) return form;
    reduced = ir::set_of(group.reductions[found.reductions.front()].axes);
  }
  const auto differs = [&](std::size_t reduction) { return ir::set_of(group.reductions[reduction].axes) != reduced; };
  if (std::ranges::any_of(found.reductions, differs)) return std::nullopt;

  Form form{found.reductions.empty() ? Form::Kind::map : Form::Kind::reduction,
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
