#include "codegen/cuda/families/assembly.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/nest/table.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace {

/// Replaces one factor of a term, but not where it is also a part of the other.
void replace(ir::Scalar& term, const ir::Scalar& factor, const ir::Scalar& other, const ir::Scalar& replacement) {
  if (term == factor) {
    term = replacement;
  } else if (term != other) {
    for (ir::Scalar& argument : arguments_of(term)) replace(argument, factor, other, replacement);
  }
}

}  // namespace

void Assembly::add(codegen::Routine routine, double seconds) {
  routine.cost.seconds = seconds;
  implementation_.routines.push_back(std::move(routine));
  implementation_.predicted_seconds += seconds;
}

std::int64_t Assembly::allocate(const ir::Size& bytes) {
  std::int64_t& end = implementation_.scratch_bytes;
  implementation_.scratch_parts.emplace_back(end, bytes);
  return std::exchange(end, end + round_up(bytes.value, compiler::workspace_alignment));
}

void Assembly::add_best(const BoundKernel& bound, std::int64_t scratch_limit) {
  const Settings settings{settings_->target, scratch_limit, implementation_.scratch_bytes};
  codegen::Implementation best = best_implementation(make_nest(canonical(bound)), settings);
  if (best.routines.size() == 1) best.routines.front().cost.seconds = best.predicted_seconds;
  for (const codegen::Routine& routine : best.routines) add(routine, routine.cost.seconds);
  std::ranges::copy(best.scratch_parts, std::back_inserter(implementation_.scratch_parts));
  implementation_.scratch_bytes = std::max(implementation_.scratch_bytes, best.scratch_bytes);
}

void Assembly::add_helper(const BoundKernel& bound) { add_best(bound, implementation_.scratch_bytes); }

void Assembly::add_kernel(const BoundKernel& bound) {
  add_best(bound, std::max(settings_->scratch_limit, implementation_.scratch_bytes));
}

std::int64_t Assembly::store(BoundKernel bound, const ir::Scalar& value, const Axes& order) {
  const auto element_bytes = static_cast<std::int64_t>(ricci::size_of(value.type));
  const std::int64_t offset = allocate(exact_volume(order, bound.kernel) * element_bytes);
  bound.kernel.stores = {{add_scratch(bound, value.type, order, offset), value}};
  add_helper(bound);
  return offset;
}

void Assembly::store_factor(Nest& nest, Product& product, Factor Product::* factor, const Axes& lines,
                            std::optional<DType> narrow) {
  const ir::Scalar value = (product.*factor).value;
  const ir::Scalar kept = narrow.value_or(value.type) == value.type ? value : uncast(product.*factor);
  const Axes sliding = sliding_axes(nest.kernel(), kept);
  const bool starts_with_lines =
      contains(sliding, product.k.front()) && !lines.empty() && !contains(sliding, lines.front());
  const Table table(nest.kernel(), kept, joined(starts_with_lines ? lines : Axes(), factor_axes(product, lines)));
  const std::int64_t offset = allocate(table.bytes());
  add_helper(table.writer(nest.bound, offset));

  BoundKernel reader = nest.bound;
  const ir::Scalar stored = ir::cast(table.read(reader, offset), value.type);
  const Factor& other = factor == &Product::left ? product.right : product.left;
  replace(reader.kernel.reductions[nest.sums.front()].body, value, other.value, stored);
  nest = nest.epilogue_reduction ? make_reducing_nest(std::move(reader)) : make_nest(std::move(reader));
  product.*factor = make_factor(nest, stored);
}

void Assembly::store_padded_factors(Nest& nest, const Product& product) {
  const ir::AxisId axis = product.k.front();
  const std::int64_t extent = nest.extents[axis];
  BoundKernel reader = nest.bound;
  reader.kernel.axes[axis] = extent + 1;
  const auto store_padded = [&](const Factor& factor, const Axes& lines) {
    const DType type = factor.value.type;
    const Axes order = joined(product.k, among(joined(lines, product.batch), factor.operand.order));
    const std::int64_t offset =
        allocate(exact_volume(order, reader.kernel) * static_cast<std::int64_t>(ricci::size_of(type)));
    const ir::Access access = add_scratch(reader, type, order, offset);

    BoundKernel writer = reader;
    writer.kernel.axes[axis] = extent;
    writer.kernel.stores = {{access, factor.value}};
    add_helper(writer);
    writer.kernel.axes[axis] = 1;
    writer.kernel.stores = {{access, ir::identity(ir::Function::add, type)}};
    writer.kernel.stores.front().access.offset.constant = extent;
    add_helper(writer);
    return add_load(reader.kernel, access);
  };
  ir::Scalar term =
      ir::call(ir::Function::multiply, {store_padded(product.left, product.m), store_padded(product.right, product.n)});
  reader.kernel.reductions.front().body = std::move(term);
  nest = make_nest(canonical(reader));
}

void Assembly::add_split_sum(const Nest& nest, std::int64_t splits, const AddPart& add_part) {
  if (splits == 1) {
    add_part(nest);
  } else {
    add_parts(nest, make_nest(partial_sums(nest, nest.parallel)), splits, add_part);
  }
}

void Assembly::add_parts(const Nest& whole, Nest part, std::int64_t parts, const AddPart& add_part) {
  BoundKernel rest = whole.bound;
  const Axes order = joined(part.output().order, {add_axis(rest.kernel, parts)});
  for (std::size_t sum = 0; sum < whole.sums.size(); ++sum) {
    const Operand& output = part.outputs[sum];
    const std::int64_t offset = allocate(exact_volume(output.order, part.kernel()) * parts * output.element_bytes());
    part.bound.arguments[output.buffer].scratch_offset = offset;
    ir::Reduce& reduction = rest.kernel.reductions[whole.sums[sum]];
    reduction.axes = without(order, whole.parallel);
    reduction.body = add_load(rest.kernel, add_scratch(rest, output.type, order, offset));
  }
  add_part(part);
  add_helper(rest);
}

void Assembly::add_reordered(const Nest& nest, const Axes& order, const AddPart& add_part) {
  const Operand& output = nest.output();
  const std::int64_t offset = allocate(exact_volume(order, nest.kernel()) * output.element_bytes());
  BoundKernel writer = nest.bound;
  writer.kernel.stores.front().access = add_scratch(writer, output.type, order, offset);
  add_part(make_nest(std::move(writer)));

  BoundKernel copy = nest.bound;
  copy.kernel.stores.front().value = add_load(copy.kernel, add_scratch(copy, output.type, order, offset));
  add_helper(copy);
}

BoundKernel partial_sums(const Nest& nest, const Axes& order) {
  BoundKernel bound = nest.bound;
  ir::Kernel& kernel = bound.kernel;
  kernel.stores.clear();
  for (const std::size_t sum : nest.sums) {
    // The reduction itself stays whole, since the term of another sum may read it.
    ir::Reduce reduction = kernel.reductions[sum];
    reduction.axes = without(reduction.axes, order);
    kernel.reductions.push_back(std::move(reduction));
    const ir::Scalar value = result_of(kernel, kernel.reductions.size() - 1);
    kernel.stores.push_back({add_scratch(bound, value.type, order, 0), value});
  }
  return bound;
}

std::int64_t feasible_splits(const Nest& nest, std::int64_t wanted, std::int64_t steps, std::int64_t scratch_limit) {
  const std::int64_t copy_bytes = volume(nest.parallel, nest.extents) * sum_bytes(nest);
  const std::int64_t room = (scratch_limit - std::ssize(nest.sums) * compiler::workspace_alignment) / copy_bytes;
  const std::int64_t splits = std::clamp<std::int64_t>(std::min(wanted, room), 1, steps);
  return divide_up(steps, divide_up(steps, splits));
}

ir::Size split_stride(const Nest& part, std::int64_t parts) {
  return parts == 1 ? 0 : exact_volume(part.output().order, part.kernel());
}

}  // namespace ricci::cuda
