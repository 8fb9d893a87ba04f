// Orders by themselves, with no plan made of them.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "compiler/frontend/build_program.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/order/measure.hpp"
#include "compiler/order/order.hpp"
#include "compiler/order/share.hpp"
#include "compiler/passes/given_order.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "ricci/order.hpp"
#include "runtime/cache/orders.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/device/backends.hpp"

namespace ricci {
namespace {

/// With a network whose adds are free, this counts multiply-adds. The rate only sets the default length of a search.
const compiler::Rates arithmetic_only{.flops_per_second = 1e12, .bytes_per_second = HUGE_VAL, .launch_seconds = 0};

constexpr std::size_t max_ranks = 1 << 24;

/// An einsum's product, priced for a target or else by its multiply-adds.
struct PricedProduct {
  order::Network network;
  compiler::Rates rates;
};

PricedProduct price_product(const ir::Program& einsum, const ir::Definition& product,
                            const std::optional<compiler::CostModel>& costs) {
  order::Network network = compiler::network_of(einsum, product);
  if (!costs) std::tie(network.multiply_flops, network.add_flops, network.may_sum_first) = std::tuple(1, 0, false);
  return {std::move(network), costs ? costs->rates(product.body.type) : arithmetic_only};
}

std::optional<compiler::CostModel> costs_if_any(const std::string& target) {
  return target.empty() ? std::nullopt : std::optional(runtime::backend_for(target).costs(target));
}

}  // namespace

Order find_order(Expression expression, std::span<const Spec> inputs, const OrderOptions& options) {
  if (!Worker::is_this_thread()) return on_worker([&] { return find_order(expression, inputs, options); });
  runtime::check_search(options.search);
  const std::optional<compiler::CostModel> costs = costs_if_any(options.target);
  const ir::Program einsum = compiler::einsum_before_ordering(compiler::build_einsum(expression, inputs));
  const ir::Definition* product = compiler::find_product(einsum);
  if (product == nullptr) return compiler::export_order(einsum, inputs.size(), {});

  const auto [network, rates] = price_product(einsum, *product, costs);
  const double limit = options.memory_limit ? static_cast<double>(*options.memory_limit) : HUGE_VAL;
  order::Finder finder(options.search, runtime::order_store());
  finder.expect(1, limit);
  const order::SlicedTree tree = finder.within(network, rates, limit, limit);
  const OrderCost cost = measure(network, tree);
  if (cost.peak_bytes > limit) {
    fail(ErrorKind::memory, "no order of contraction fits the memory limit of {} bytes: the closest needs {:.0f}",
         *options.memory_limit, cost.peak_bytes);
  }
  if (cost.slices > 1 && !einsum.parameters.empty()) {
    fail(ErrorKind::memory, "the order needs slices to fit the memory limit, but dynamic extents cannot be sliced");
  }
  const compiler::ProductOrder chosen{path_in_slices(network, rates, tree), tree.thicknesses};
  return compiler::export_order(einsum, inputs.size(), {&chosen, 1});
}

OrderCost cost_of(Expression expression, std::span<const Spec> inputs, const Order& order, const CostOptions& options) {
  if (!Worker::is_this_thread()) return on_worker([&] { return cost_of(expression, inputs, order, options); });
  if (options.ranks < 1 || options.ranks > max_ranks) {
    fail(ErrorKind::argument, "the number of ranks must be from 1 to {}, not {}", max_ranks, options.ranks);
  }
  const ir::Program source = compiler::build_einsum(expression, inputs);
  const ir::Program einsum = compiler::einsum_before_ordering(source);
  if (std::optional<order::GivenTree> given = compiler::import_order(order, source, einsum)) {
    const ir::Definition& product = *compiler::find_product(einsum);
    const auto [network, rates] = price_product(einsum, product, costs_if_any(options.target));
    order::Finder finder({}, runtime::order_store());
    finder.fix(std::move(*given));
    const order::SlicedTree tree = finder.within(network, rates, HUGE_VAL, HUGE_VAL);
    OrderCost cost = measure(network, tree);
    if (options.target.empty()) return cost;
    const order::Sharing sharing = share_out(network, rates, tree, options.ranks);
    cost.seconds = sharing.seconds;
    cost.parts = compiler::export_slices(product, sharing.thicknesses);
    return cost;
  }
  const ir::Definition& only = source.definitions.front();
  const auto count = [&](const std::vector<ir::AxisId>& axes) { return std::max(positions(only.axes, axes), 1.0); };
  const double elements = count(output_axes(only));
  return {.log10_flops = std::log10(elements * count(reduced_axes(only))), .log2_size = std::log2(elements)};
}

}  // namespace ricci
