#include "compiler/fusion/price.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "compiler/analysis/constant_factor.hpp"
#include "compiler/fusion/form.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::fusion {
namespace {

using compiler::CostModel;
using compiler::Rates;
using ir::Dag;
using ir::Function;
using ir::Group;

/// A reduction with up to the first number of terms is short. Up to the second, back ends can run it either way.
constexpr double surely_short_terms = 8;
constexpr double possibly_short_terms = 48;

/// What a load costs that finds its element in the nearest cache. Only a tiled product shares one among many terms.
constexpr double load_operations = 4;
constexpr double hidden_load_operations = 1;

/// Such kernels do not always work in vectors, and share no loads among the terms of a product.
constexpr double traversal_slowdown = 2;

/// The time to work out some nodes, each only as often as the positions on its own axes and on the parallel ones. The
/// nodes in `given` come at no cost.
double arithmetic_seconds(const Dag& dag, std::span<const ir::NodeId> roots, const ir::AxisSet& parallel,
                          const CostModel& costs, const std::set<ir::NodeId>& given = {},
                          double per_load = load_operations) {
  std::map<DType, double> operations;
  for (const ir::NodeId id : needed_by(dag, roots, [&](ir::NodeId each) { return given.contains(each); })) {
    const Dag::Node& node = dag.nodes[id];
    if (given.contains(id)) continue;
    const ir::AxisSet axes = working_axes(node);
    const DType type = std::holds_alternative<Function>(node.operation) ? working_type(dag, node) : node.type;
    operations[ir::arithmetic_type(type)] +=
        (load_of(node) ? per_load : flops(dag, node)) * (axes.empty() ? 1 : dag.positions(ir::united(axes, parallel)));
  }
  double seconds = 0;
  for (const auto& [type, count] : operations) seconds += count / costs.rates(type).operations_per_second;
  return seconds;
}

/// Each element that is read or written moves once.
double traffic(const ir::Program& program, const Group& group, const Dag& dag) {
  std::map<ir::TensorId, double> elements;
  for (const ir::Load& access : accesses_of(group)) {
    elements[access.tensor] += positions(group.axes, varying_axes(access));
  }
  for (const Dag::Node& node : dag.nodes) {
    const auto* guarded = std::get_if<Dag::Guarded>(&node.operation);
    if (guarded != nullptr) elements[group.loads[guarded->load].tensor] += dag.positions(node.varies);
  }

  double bytes = 0;
  for (const auto& [id, count] : elements) {
    const ir::Tensor& tensor = program.tensors[id];
    bytes += std::min(count * static_cast<double>(size_of(tensor.type)), static_cast<double>(dense_bytes(tensor)));
  }
  return bytes;
}

/// Whether the factor is a plain load, with at most such changes as a cast or a sign.
bool is_plain(const Dag& dag, const Dag::Node& factor) {
  if (!std::holds_alternative<Function>(factor.operation)) return std::holds_alternative<ir::Loaded>(factor.operation);
  return factor.arguments.size() == 1 && flops(dag, factor) == 0 && is_plain(dag, dag.nodes[factor.arguments[0]]);
}

bool is_guarded(const Dag& dag, const Dag::Node& factor) {
  return is_call(factor, Function::cast) ? is_guarded(dag, dag.nodes[factor.arguments[0]])
                                         : std::holds_alternative<Dag::Guarded>(factor.operation);
}

/// A function of one load is worked out on a way that the factor takes anyhow. Any other has a pass of its own.
double packing_bytes(const Dag& dag, ir::NodeId factor) {
  const auto bytes_of = [&](ir::NodeId id) {
    return dag.positions(dag.nodes[id].varies) * static_cast<double>(size_of(dag.nodes[id].type));
  };
  std::vector<ir::NodeId> loads = needed_by(dag, {&factor, 1});
  std::erase_if(loads, [&](ir::NodeId id) { return !load_of(dag.nodes[id]) || dag.nodes[id].varies.empty(); });
  double bytes = bytes_of(factor);
  for (const ir::NodeId load : loads) bytes += loads.size() > 1 ? bytes_of(load) : 0;
  return bytes;
}

struct ProductSeconds {
  double terms = 0;
  double packing = 0;  ///< Before the product starts.
};

ProductSeconds price_product(const Dag& dag, const ir::Contraction& product, const Dag::Node& total,
                             const ir::Numerics& numerics, const CostModel& costs) {
  const Rates rates = costs.rates(total.type, numerics);
  const ir::AxisSet all = working_axes(total);
  bool is_bare = product.is_bilinear;
  ProductSeconds seconds;
  for (const ir::NodeId id : {product.a.node, product.b.node}) {
    const Dag::Node& factor = dag.nodes[id];
    if (is_plain(dag, factor) || (costs.packs_factors && costs.guards_factors && is_guarded(dag, factor))) continue;
    const double work = arithmetic_seconds(dag, {&id, 1}, costs.packs_factors ? factor.varies : all, costs);
    if (costs.packs_factors) {
      seconds.packing += std::max(work, packing_bytes(dag, id) / rates.bytes_per_second);
    } else {
      seconds.terms += work;
      is_bare = false;
    }
  }
  double each = flops(dag, total);
  for (const ir::NodeId joint : product.joints) each += flops(dag, dag.nodes[joint]);
  seconds.terms += dag.positions(all) * each / (is_bare ? rates.flops_per_second : rates.operations_per_second);
  return seconds;
}

/// Whether a reduction is a product that is worth tiles of its own.
bool has_long_product(const Dag& dag) {
  return std::ranges::any_of(std::views::keys(dag.totals), [&](std::size_t reduction) {
    const std::optional<ir::Contraction> product = as_tiled_product(dag, reduction);
    return product && dag.positions(product->k) > surely_short_terms;
  });
}

bool is_stencil(const Group& group) {
  return group.reductions.empty() && std::ranges::any_of(group.loads, [&](const ir::Load& load) {
           return std::ranges::count(group.loads, load.tensor, &ir::Load::tensor) > 2;
         });
}

double price_as(const Form& form, const Group& group, const Dag& dag, double bytes, const CostModel& costs) {
  if (form.kind == Form::Kind::rows && !costs.tiles_rows && has_long_product(dag)) return INFINITY;
  const Rates rates = costs.rates(ir::arithmetic_type(group.stores.front().value.type));
  std::set<ir::NodeId> totals;
  ProductSeconds product;
  for (const auto& [reduction, contraction] : form.products) {
    totals.insert(dag.totals.at(reduction));
    const ProductSeconds own =
        price_product(dag, contraction, dag.total(reduction), group.reductions[reduction].numerics, costs);
    product = {product.terms + own.terms, product.packing + own.packing};
  }
  const bool hides_loads = is_stencil(group) && bytes > costs.hiding_bytes;
  double arithmetic = arithmetic_seconds(dag, dag.stored, form.parallel, costs, totals,
                                         hides_loads ? hidden_load_operations : load_operations);
  // With one store, a slow epilogue at least saves a temporary. With more, it saves only a read.
  if (!totals.empty() && group.stores.size() > 1) {
    arithmetic *= costs.rates(dag.nodes[*totals.begin()].type).epilogue_slowdown;
  }

  if (form.kind == Form::Kind::traversal) arithmetic *= traversal_slowdown;

  double seconds = std::max(arithmetic + product.terms, bytes / rates.bytes_per_second);
  if (form.kind == Form::Kind::rows) seconds *= std::max(1.0, costs.busy_rows / dag.positions(form.parallel));
  return seconds + product.packing + rates.launch_seconds;
}

/// The time that a group will take once it is unrolled. Each value of a factor is then worked out once.
double price_unrolled(const ir::Program& program, const Group& group, const Dag& dag, double bytes,
                      const CostModel& costs) {
  const auto found = find_unrolling(program, group);
  if (!found || !form_of(group, dag, INFINITY, costs)) return INFINITY;
  const auto& [reduction, constant] = *found;
  const Dag::Node& total = dag.total(reduction);
  const ir::AxisSet stored = ir::set_of(varying_axes(group.stores.front().element));
  if (ir::meet(ir::apart_from(total.varies, stored), constant.axes)) return INFINITY;
  const ir::AxisSet outer = ir::apart_from(ir::united(stored, working_axes(total)), constant.axes);

  std::vector<ir::NodeId> factors;
  for (std::vector<ir::NodeId> nested = total.arguments; !nested.empty();) {
    const Dag::Node& node = dag.nodes[nested.back()];
    if (!is_call(node, Function::multiply) && node.varies != constant.axes) factors.push_back(nested.back());
    nested.pop_back();
    if (is_call(node, Function::multiply)) nested.insert(nested.end(), node.arguments.begin(), node.arguments.end());
  }
  const Rates rates = costs.rates(total.type);
  const double terms = static_cast<double>(constant.nonzeros().size()) * dag.positions(outer);
  const double arithmetic = terms * flops(dag, total) / rates.operations_per_second +
                            arithmetic_seconds(dag, factors, outer, costs) +
                            arithmetic_seconds(dag, dag.stored, stored, costs, {dag.totals.at(reduction)});
  return std::max(arithmetic, bytes / rates.bytes_per_second) + rates.launch_seconds;
}

}  // namespace

double price(const ir::Program& program, const Group& group, const CostModel& costs) {
  const Dag dag = dag_of(group);
  const double bytes = traffic(program, group, dag);
  if (drops_zeros(group)) return price_unrolled(program, group, dag, bytes, costs);
  double least = INFINITY;
  for (const double max_short_terms : {surely_short_terms, possibly_short_terms}) {
    if (const std::optional<Form> form = form_of(group, dag, max_short_terms, costs)) {
      least = std::min(least, price_as(*form, group, dag, bytes, costs));
    }
    if (group.reductions.empty()) break;
  }
  return least;
}

}  // namespace ricci::fusion
