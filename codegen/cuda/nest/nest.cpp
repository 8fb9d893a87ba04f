#include "codegen/cuda/nest/nest.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

namespace ricci::cuda {
namespace {

/// Each thread of a reduction group passes all its sums through shared memory.
constexpr std::size_t most_sums = 16;

/// The axes and the operands. The stores are put in the order of `Nest::outputs`.
Nest lay_out(BoundKernel bound) {
  Nest nest{.bound = std::move(bound)};
  ir::Kernel& kernel = nest.bound.kernel;
  for (const ir::Extent& extent : kernel.axes) {
    nest.extents.push_back(extent.value);
    nest.quanta.push_back(quantum_of(extent));
  }
  nest.parameters = parameters_of(kernel);
  std::ranges::stable_sort(kernel.stores, std::greater(),
                           [&](const ir::Store& store) { return volume(varying_axes(store.access), nest.extents); });
  for (const ir::Access& load : kernel.loads) nest.loads.push_back(make_operand(kernel, load));
  for (const ir::Store& store : kernel.stores) nest.outputs.push_back(make_operand(kernel, store.access));
  nest.parallel = ordered_as(nest.output(), ir::parallel_axes(kernel));
  return nest;
}

/// A sum of floats that some body works out in a loop is left to loops everywhere, so that it has one value.
std::vector<std::size_t> choose_sums(const Nest& nest, std::span<const ir::Scalar> results) {
  const auto axes_of = [&](std::size_t reduction) { return nest.kernel().reductions[reduction].axes; };
  std::vector<std::size_t> reductions = reductions_in(results);
  std::erase_if(reductions, [&](std::size_t reduction) { return !among(axes_of(reduction), nest.parallel).empty(); });
  if (reductions.empty()) return {};
  const Axes summed = axes_of(std::ranges::max(
      reductions, {}, [&](std::size_t reduction) { return volume(axes_of(reduction), nest.extents); }));
  std::erase_if(reductions,
                [&](std::size_t reduction) { return !std::ranges::is_permutation(axes_of(reduction), summed); });
  const std::vector<std::size_t> in_terms = reductions_in(terms_of(nest.kernel(), reductions).values);
  const std::vector<std::size_t> looped =
      joined(with_sources(nest.kernel(), in_terms), reductions_in_loops(nest.kernel(), results));
  std::erase_if(reductions, [&](std::size_t reduction) {
    return nest.kernel().reductions[reduction].rounds() && contains(looped, reduction);
  });
  reductions.resize(std::min(reductions.size(), most_sums));
  return reductions;
}

/// A sum of K terms may be off by K + 4 ulps, of which its additions take at most half. An exponential's argument in
/// f32 is within 104 of zero, or else its error does not show.
Accuracy accuracy_of_terms(const Nest& nest, const std::vector<std::size_t>& reductions) {
  constexpr std::int64_t enough_terms = 256;
  const auto has_room = [&](std::size_t index) {
    const ir::Reduce& reduction = nest.kernel().reductions[index];
    return reduction.combiner == ir::Function::add && !nest.is_dynamic(reduction.axes) &&
           volume(reduction.axes, nest.extents) >= enough_terms;
  };
  return std::ranges::all_of(reductions, has_room) ? Accuracy::summed : Accuracy::full;
}

void add_inputs(Nest& nest, const Body& body) {
  const auto add = [&](const Operand& load) {
    const auto is_alike = [&](const Operand& input) { return are_shifted(input, load); };
    if (std::ranges::none_of(nest.inputs, is_alike)) nest.inputs.push_back(load);
  };
  for (const std::size_t load : body.inputs) add(nest.loads[load]);
  for (const DirectLoad& direct : body.direct) add(nest.loads[direct.load]);
}

void add_bodies(Nest& nest, std::vector<ir::Scalar> results, Accuracy accuracy) {
  nest.sums = choose_sums(nest, results);
  nest.term = terms_of(nest.kernel(), nest.sums, {}, accuracy_of_terms(nest, nest.sums));
  nest.epilogue = make_body(nest.kernel(), std::move(results), nest.sums, accuracy);
  add_inputs(nest, nest.term);
  if (!nest.sums.empty()) {
    nest.summed = ordered_as(largest_input(nest), nest.kernel().reductions[nest.sums.front()].axes);
  }
  add_inputs(nest, nest.epilogue);
}

void add_traversed_bodies(Nest& nest, std::vector<ir::Scalar> results) {
  ir::Kernel& kernel = nest.bound.kernel;
  const ir::Kernel& marked = nest.marked.emplace(kernel);
  const ir::Traversed& traversed = nest.traversed.emplace(find_traversed(dag_of(marked), marked).value());
  nest.sums = traversed.reductions;
  nest.summed = {traversed.terms};
  const ir::Scalar& first = marked.reductions[nest.sums.front()].body;
  const ir::Call* recurrence = as_call(term_of(first), ir::Function::decayed);
  for (const std::size_t sum : nest.sums) {
    kernel.reductions[sum].body =
        recurrence != nullptr ? recurrence->arguments.back() : term_of(marked.reductions[sum].body);
  }
  nest.term = recurrence != nullptr ? make_body(kernel, recurrence->arguments) : terms_of(kernel, nest.sums);
  nest.epilogue = make_body(kernel, std::move(results), nest.sums);
  if (!traversed.bounds.empty()) nest.bounds = make_body(kernel, {bounds_of(first).begin(), bounds_of(first).end()});
  for (const Body* body : {&nest.term, &nest.epilogue}) add_inputs(nest, *body);
}

std::int64_t reach(const Operand& operand, const PerAxis& extents) {
  std::int64_t span = std::abs(operand.start);
  for (const ir::AxisId axis : operand.order) span += std::abs(operand.strides[axis]) * extents[axis];
  return span;
}

}  // namespace

Nest make_nest(BoundKernel bound) {
  Nest nest = lay_out(std::move(bound));
  std::vector<ir::Scalar> results;
  for (const ir::Store& store : nest.kernel().stores) results.push_back(store.value);
  if (has_traversal(nest.kernel().reductions)) {
    add_traversed_bodies(nest, std::move(results));
  } else {
    add_bodies(nest, std::move(results), Accuracy::full);
  }
  return nest;
}

Nest make_reducing_nest(BoundKernel bound) {
  Nest nest = lay_out(std::move(bound));
  nest.epilogue_reduction = std::get<ir::Reduced>(nest.kernel().stores.front().value.node).reduction;
  const ir::Reduce& reduction = nest.kernel().reductions[*nest.epilogue_reduction];
  nest.parallel = joined(nest.parallel, reduction.axes);
  add_bodies(nest, {reduction.body}, accuracy_of_terms(nest, {*nest.epilogue_reduction}));
  nest.epilogue.operations.add(reduction.combiner, reduction.body.type);
  return nest;
}

std::int64_t sum_bytes(const Nest& nest) {
  std::size_t widest = 0;
  for (const ir::Scalar& term : nest.term.values) widest = std::max(widest, ricci::size_of(term.type));
  return static_cast<std::int64_t>(widest * nest.sums.size());
}

bool stores_by_tiles(const Nest& nest) {
  return nest.epilogue_reduction || nest.output().order.size() == nest.parallel.size();
}

const Operand& largest_input(const Nest& nest) {
  return nest.inputs.empty() ? nest.output() : *std::ranges::max_element(nest.inputs, {}, &Operand::bytes);
}

codegen::Grid grid_of(const Nest& nest, const Walk& walk, std::int64_t points_each, std::int64_t copies) {
  if (std::ranges::none_of(walk, [&](const Along& digit) { return nest.is_dynamic(digit.axis); })) return {};
  codegen::Grid grid{.tiles_each = points_each, .copies = copies};
  for (const Along& digit : walk) grid.axes.push_back({nest.kernel().axes[digit.axis], digit.step});
  return grid;
}

bool needs_wide_index(const Nest& nest) {
  if (!nest.parameters.empty()) return true;
  // Half of the range is left for the points by which tiles overhang a tensor.
  constexpr std::int64_t limit = std::int64_t{1} << 30;
  const auto is_far = [&](const Operand& operand) { return reach(operand, nest.extents) > limit; };
  const auto is_long = [&](const ir::Reduce& reduction) { return volume(reduction.axes, nest.extents) > limit; };
  return std::ranges::any_of(nest.outputs, is_far) || std::ranges::any_of(nest.loads, is_far) ||
         std::ranges::any_of(nest.kernel().reductions, is_long) ||
         volume(ir::parallel_axes(nest.kernel()), nest.extents) > limit;
}

}  // namespace ricci::cuda
