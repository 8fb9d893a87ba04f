#include "compiler/fusion/price.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <ranges>
#include "compiler/fusion/form.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::fusion {
namespace {

using compiler::CostModel;
using compiler::Rates;
using ir::Function;
using ir::Group;
using ir::Scalar;

/// A stage with up to the first number of terms is short. Up to the second, back ends can run it either way.
constexpr double surely_short_terms = 8;
constexpr double possibly_short_terms = 48;

/// What a load costs that finds its element in the nearest cache. Only a tiled product shares one among many terms.
constexpr double load_operations = 4;

/// Counts the operations in a group's expressions. Equal nodes are worked out once, and each only as often as the
/// positions on its own axes and on the parallel ones.
class Arithmetic {
 public:
  /// The result of the stage `given` comes at no cost.
  Arithmetic(const Group& group, const Variation& variation, Axes parallel, std::optional<std::size_t> given = {})
      : group_(group), variation_(variation), parallel_(std::move(parallel)), given_(given) {}

  /// Returns a number that only equal expressions share.
  std::size_t add(const Scalar& scalar) {
    Scalar head = without_arguments(scalar);
    std::vector<std::size_t> arguments;
    for (const Scalar& argument : arguments_of(scalar)) arguments.push_back(add(argument));
    std::vector<std::pair<Scalar, std::size_t>>& alike = numbers_[arguments];
    const auto known = std::ranges::find(alike, head, &std::pair<Scalar, std::size_t>::first);
    if (known != alike.end()) return known->second;

    const std::size_t number = axes_.size();
    alike.emplace_back(std::move(head), number);
    Axes axes = variation_.of_node(scalar);
    for (const std::size_t argument : arguments) axes = join(axes, axes_[argument]);
    axes_.push_back(axes);
    count(scalar, axes);
    return number;
  }

  double seconds(const CostModel& costs) const {
    double total = 0;
    for (const auto& [type, count] : operations_) total += count / costs.rates(type).operations_per_second;
    return total;
  }

 private:
  static Scalar without_arguments(const Scalar& scalar) {
    if (const auto* node = std::get_if<ir::Call>(&scalar.node)) return {scalar.type, ir::Call{node->function, {}}};
    if (const auto* node = std::get_if<ir::Fetched>(&scalar.node)) return {scalar.type, ir::Fetched{node->load, {}}};
    return scalar;
  }

  void count(const Scalar& node, const Axes& axes) {
    const auto* reduced = std::get_if<ir::Reduced>(&node.node);
    if (const auto* call = std::get_if<ir::Call>(&node.node)) {
      charge(working_type(*call), flops(call->function, working_type(*call)), axes);
    } else if (load_of(node)) {
      charge(node.type, load_operations, axes);
    } else if (reduced != nullptr && reduced->stage != given_) {
      const ir::Stage& stage = group_.stages[reduced->stage];
      add(stage.body);
      charge(node.type, flops(stage.combiner, node.type), join(axes, stage.axes));
    }
  }

  void charge(DType type, double operations, const Axes& axes) {
    const double times = axes.empty() ? 1 : positions(group_.axes, join(axes, parallel_));
    operations_[ir::arithmetic_type(type)] += operations * times;
  }

  const Group& group_;
  const Variation& variation_;
  Axes parallel_;
  std::optional<std::size_t> given_;
  std::map<std::vector<std::size_t>, std::vector<std::pair<Scalar, std::size_t>>> numbers_;  ///< By their arguments.
  std::vector<Axes> axes_;                                                                   ///< For each number.
  std::map<DType, double> operations_;
};

/// Each element that is read or written moves once.
double traffic(const ir::Program& program, const Group& group, const Variation& variation) {
  std::map<ir::TensorId, double> elements;
  for (const ir::Load& access : accesses_of(group)) {
    elements[access.tensor] += positions(group.axes, varying_axes(access));
  }
  const auto add_fetches = [&](const Scalar& node) {
    const auto* fetched = std::get_if<ir::Fetched>(&node.node);
    if (fetched != nullptr) elements[group.loads[fetched->load].tensor] += positions(group.axes, variation.of(node));
  };
  for (const ir::Stage& stage : group.stages) for_each_node(stage.body, add_fetches);
  for (const Group::Store& store : group.stores) for_each_node(store.value, add_fetches);

  double bytes = 0;
  for (const auto& [id, count] : elements) {
    const ir::Tensor& tensor = program.tensors[id];
    bytes += std::min(count * static_cast<double>(size_of(tensor.type)), static_cast<double>(dense_bytes(tensor)));
  }
  return bytes;
}

/// Whether the factor is a plain load, with at most such changes as a cast or a sign.
bool is_plain(const Scalar& factor) {
  const auto* node = std::get_if<ir::Call>(&factor.node);
  if (node == nullptr) return std::holds_alternative<ir::Loaded>(factor.node);
  return node->arguments.size() == 1 && flops(node->function, working_type(*node)) == 0 && is_plain(node->arguments[0]);
}

/// The operations of a term that lie outside its two factors.
double joining_flops(const Scalar& scalar, const TiledProduct& product) {
  const auto* node = std::get_if<ir::Call>(&scalar.node);
  if (node == nullptr || scalar == product.left || scalar == product.right) return 0;
  double total = flops(node->function, working_type(*node));
  for (const Scalar& argument : node->arguments) total += joining_flops(argument, product);
  return total;
}

struct ProductSeconds {
  double terms = 0;
  double packing = 0;  ///< Before the product starts.
};

ProductSeconds price_product(const Group& group, const Variation& variation, const TiledProduct& product,
                             const CostModel& costs) {
  const ir::Stage& stage = group.stages[product.stage];
  const Rates rates = costs.rates(stage.body.type, stage.numerics);
  const Axes all = join(variation.of_stage(product.stage), stage.axes);
  const ir::Call* multiplication = as_call(stage.body, Function::multiply);
  bool is_bare = stage.combiner == Function::add && multiplication != nullptr &&
                 multiplication->arguments == std::vector{product.left, product.right};
  ProductSeconds seconds;
  for (const Scalar* factor : {&product.left, &product.right}) {
    if (is_plain(*factor)) continue;
    Arithmetic arithmetic(group, variation, costs.packs_factors ? variation.of(*factor) : all);
    arithmetic.add(*factor);
    if (costs.packs_factors) {
      const double bytes = positions(group.axes, variation.of(*factor)) * static_cast<double>(size_of(factor->type));
      seconds.packing += std::max(arithmetic.seconds(costs), bytes / rates.bytes_per_second);
    } else {
      seconds.terms += arithmetic.seconds(costs);
      is_bare = false;
    }
  }
  const double each = joining_flops(stage.body, product) + flops(stage.combiner, stage.body.type);
  seconds.terms += positions(group.axes, all) * each / (is_bare ? rates.flops_per_second : rates.operations_per_second);
  return seconds;
}

/// Whether a stage is a product that is worth tiles of its own.
bool has_long_product(const Group& group, const Variation& variation) {
  return std::ranges::any_of(std::views::iota(std::size_t{0}, group.stages.size()), [&](std::size_t stage) {
    return positions(group.axes, group.stages[stage].axes) > surely_short_terms && as_product(group, variation, stage);
  });
}

double price_as(const Form& form, const Group& group, const Variation& variation, double bytes,
                const CostModel& costs) {
  const Rates rates = costs.rates(ir::arithmetic_type(group.stores.front().value.type));
  if (form.kind == Form::Kind::rows && !costs.tiles_rows && has_long_product(group, variation)) return INFINITY;
  Arithmetic arithmetic(group, variation, form.parallel,
                        form.product ? std::optional(form.product->stage) : std::nullopt);
  for (const Group::Store& store : group.stores) arithmetic.add(store.value);
  const ProductSeconds product =
      form.product ? price_product(group, variation, *form.product, costs) : ProductSeconds{};

  double seconds = std::max(arithmetic.seconds(costs) + product.terms, bytes / rates.bytes_per_second);
  if (form.kind == Form::Kind::rows) seconds *= std::max(1.0, costs.busy_rows / positions(group.axes, form.parallel));
  return seconds + product.packing + rates.launch_seconds;
}

}  // namespace

double price(const ir::Program& program, const Group& group, const CostModel& costs) {
  const Variation variation(group);
  const double bytes = traffic(program, group, variation);
  double least = INFINITY;
  for (const double max_short_terms : {surely_short_terms, possibly_short_terms}) {
    if (const std::optional<Form> form = form_of(group, variation, max_short_terms)) {
      least = std::min(least, price_as(*form, group, variation, bytes, costs));
    }
    if (group.stages.empty()) break;
  }
  return least;
}

}  // namespace ricci::fusion
