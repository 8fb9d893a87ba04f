#include "compiler/passes/given_order.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/ir/rewrite.hpp"
#include "compiler/order/search.hpp"
#include "compiler/order/slices.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"

namespace ricci::compiler {
namespace {

/// The numbers of the values that are left, as NumPy lists them.
std::vector<std::size_t> first_list(std::size_t operands) {
  std::vector<std::size_t> list(operands);
  std::iota(list.begin(), list.end(), std::size_t{0});
  return list;
}

void check_slices(const Order& order, const ir::Program& source) {
  if (order.slices.size() > max_cuts) {
    fail(ErrorKind::limit, "the order slices {} labels, but the limit is {}", order.slices.size(), max_cuts);
  }
  for (const auto& [label, thickness] : order.slices) {
    if (std::ranges::count(source.definitions.front().axes, label, &ir::Axis::label) == 0) {
      fail(ErrorKind::argument, "the order slices the label {}, which the einsum does not have", label);
    }
    if (std::ranges::count(order.slices, label, &Slice::label) > 1) {
      fail(ErrorKind::argument, "the order slices the label {} twice", label);
    }
    if (thickness < 1) fail(ErrorKind::argument, "the slices of the label {} have a thickness of {}", label, thickness);
    if (!source.parameters.empty()) fail(ErrorKind::argument, "an einsum with dynamic extents cannot be sliced");
  }
}

}  // namespace

order::Tree tree_of_path(const Order& order, std::size_t operands) {
  std::vector<std::size_t> list = first_list(operands);
  order::Tree tree;
  for (std::size_t step = 0; step < order.path.size(); ++step) {
    const std::vector<std::size_t>& positions = order.path[step];
    const std::set<std::size_t, std::greater<>> falling(positions.begin(), positions.end());
    if (positions.empty() || falling.size() < positions.size()) {
      fail(ErrorKind::argument, "step {} of the path names {}", step,
           positions.empty() ? "no operand" : "an operand twice");
    }
    if (*falling.begin() >= list.size()) {
      fail(ErrorKind::argument, "step {} of the path names position {}, but the list then has {}", step,
           *falling.begin(), counted(list.size(), "operand"));
    }
    std::vector<std::size_t> values(positions.size());
    std::ranges::transform(positions, values.begin(), [&](std::size_t position) { return list[position]; });
    for (const std::size_t position : falling) list.erase(list.begin() + static_cast<std::ptrdiff_t>(position));
    list.push_back(values.size() == 1 ? values.front() : operands + tree.size());
    if (values.size() > 1) tree.push_back(std::move(values));
  }
  if (list.size() > 1) fail(ErrorKind::argument, "the path ends with {} operands left, and not one", list.size());
  return tree;
}

const ir::Definition* find_product(const ir::Program& einsum) {
  const auto found = std::ranges::find_if(einsum.definitions, std::bind_front(is_among, Products::all));
  return found == einsum.definitions.end() ? nullptr : &*found;
}

std::size_t count_large_products(const ir::Program& program, Products products) {
  return std::ranges::count_if(program.definitions, [&](const ir::Definition& definition) {
    return is_among(products, definition) && factors_of(definition.body).size() > order::max_exact_operands;
  });
}

std::optional<order::GivenTree> import_order(const Order& order, const ir::Program& source, const ir::Program& einsum) {
  order::Tree steps = tree_of_path(order, source.definitions.front().loads.size());
  check_slices(order, source);
  const ir::Definition* product = find_product(einsum);
  if (product == nullptr) return std::nullopt;
  if (order.slices.empty()) return order::GivenTree{std::move(steps)};

  const order::Network network = network_of(einsum, *product);
  const std::vector<std::size_t> uses = count_uses(network);
  order::Thicknesses thicknesses = network.extents;
  for (ir::AxisId axis = 0; axis < thicknesses.size(); ++axis) {
    const auto slice = std::ranges::find(order.slices, product->axes[axis].label, &Slice::label);
    if (slice == order.slices.end() || uses[axis] == 0) continue;
    thicknesses[axis] = std::min(thicknesses[axis], static_cast<double>(slice->thickness));
  }
  if (count_slices(network, thicknesses) > order::max_slices) {
    fail(ErrorKind::limit, "the order has more slices than the limit of 2^{}", max_cuts);
  }
  if (count_uneven(network, thicknesses) > order::max_uneven_labels) {
    fail(ErrorKind::limit, "at most {} labels may have a thickness that does not divide their extent",
         order::max_uneven_labels);
  }
  return order::GivenTree{std::move(steps), std::move(thicknesses)};
}

std::vector<Slice> export_slices(const ir::Definition& product, const order::Thicknesses& thicknesses) {
  std::vector<Slice> slices;
  for (ir::AxisId axis = 0; axis < thicknesses.size(); ++axis) {
    const auto thickness = static_cast<std::int64_t>(thicknesses[axis]);
    if (thickness < product.axes[axis].extent.value) slices.push_back({product.axes[axis].label, thickness});
  }
  return slices;
}

Order export_order(const ir::Program& einsum, std::size_t operands, std::span<const ProductOrder> orders) {
  std::vector<std::size_t> list = first_list(operands);
  if (orders.empty()) return {operands == 1 ? order::Tree{{0}} : order::Tree(operands - 1, {0, 1})};

  Order exported;
  std::size_t result = operands;
  for (const order::Step& step : orders.front().path) {
    std::vector<std::size_t> positions;
    positions.reserve(step.operands.size());
    for (const std::size_t value : step.operands) positions.push_back(std::ranges::find(list, value) - list.begin());
    if (positions.size() == 1) {
      list[positions.front()] = result++;  // A sum over one operand is Ricci's own affair, and keeps its place.
      continue;
    }
    for (const std::size_t position : std::set<std::size_t, std::greater<>>(positions.begin(), positions.end())) {
      list.erase(list.begin() + static_cast<std::ptrdiff_t>(position));
    }
    list.push_back(result++);
    exported.path.push_back(std::move(positions));
  }
  exported.slices = export_slices(*find_product(einsum), orders.front().thicknesses);
  return exported;
}

}  // namespace ricci::compiler
