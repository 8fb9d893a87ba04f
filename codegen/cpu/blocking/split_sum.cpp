#include "codegen/cpu/blocking/split_sum.hpp"

#include <algorithm>
#include <functional>

namespace ricci::cpu {
namespace {

using codegen::BoundKernel;

constexpr double most_scratch_bytes = 8 << 20;
constexpr double least_terms_each = 256;

/// What the parts leave of an axis is summed by one thread, so it must be little.
constexpr std::int64_t least_positions_each = 64;

/// Calls `edit` on the sum in each of the kernel's loads and positions.
void edit_sums(ir::Kernel& kernel, const std::function<void(ir::Affine&)>& edit) {
  for (ir::Access& load : kernel.loads) edit(load.offset);
  for (ir::Reduce& reduction : kernel.reductions) {
    reduction.body = substitute(std::move(reduction.body), [&](const ir::Scalar& leaf) -> ir::Scalar {
      const auto* position = std::get_if<ir::Position>(&leaf.node);
      if (position == nullptr) return leaf;
      ir::Affine sum = to_affine(position->subscript, kernel.axes.size());
      edit(sum);
      return {leaf.type, ir::Position{to_subscript(sum)}};
    });
  }
}

/// The axis and the number of parts: the slowest axis of the largest factor that gives every core the same work.
std::optional<std::pair<ir::AxisId, std::int64_t>> find_cut(const blocking::Outline& outline) {
  const auto bytes = [](const blocking::Factor& factor) { return factor.operands.front().bytes; };
  const blocking::Operand& largest = std::ranges::max_element(outline.factors, {}, bytes)->operands.front();
  blocking::AxisList axes = outline.stepped;
  std::ranges::stable_sort(axes, std::greater(), [&](ir::AxisId axis) { return largest.strides[axis]; });
  for (const ir::AxisId axis : axes) {
    const std::int64_t extent = outline.extents[axis];
    for (const std::int64_t rounds : {2, 1, 3, 4}) {
      const std::int64_t parts = rounds * outline.target.cores;
      if (extent % parts == 0 || extent >= least_positions_each * parts) return std::pair(axis, parts);
    }
    if (extent >= 8 * outline.target.cores) return std::pair(axis, extent);
  }
  return std::nullopt;
}

}  // namespace

std::optional<SplitSum> split_sum(const blocking::Outline& outline, std::int64_t scratch_limit) {
  const ir::Kernel& whole = *outline.kernel;
  if (!outline.root || outline.factors.empty() || outline.target.cores == 1 || !parameters_of(whole).empty()) return {};
  const auto cut = find_cut(outline);
  if (!cut) return {};
  const auto [axis, parts] = *cut;
  const std::size_t root = *outline.root;
  const ir::Scalar sum = result_of(whole, root);
  const ir::Function combiner = whole.reductions[root].combiner;
  const ir::Size bytes =
      codegen::exact_volume(outline.parallel, whole) * parts * static_cast<std::int64_t>(size_of(sum.type));
  const auto terms = static_cast<double>(codegen::exact_volume(outline.stepped, whole).value);
  if (bytes.value > scratch_limit || static_cast<double>(bytes.value) > most_scratch_bytes) return {};
  if (terms < least_terms_each * static_cast<double>(parts)) return {};

  BoundKernel first = codegen::with_own_buffers(whole);
  const ir::AxisId part_axis = codegen::add_axis(first.kernel, parts);
  blocking::AxisList order = outline.parallel;
  order.push_back(part_axis);
  const ir::Access partials = add_scratch(first, sum.type, order, 0);
  BoundKernel second = first;

  const std::int64_t each = outline.extents[axis] / parts;
  first.kernel.axes[axis] = each;
  edit_sums(first.kernel, [&](ir::Affine& at) { at.coefficients[part_axis] = at.coefficients[axis] * each; });
  first.kernel.stores = {{partials, sum}};

  // The second kernel keeps the old reduction for the positions that are left over, if there are any.
  const std::int64_t left_over = outline.extents[axis] % parts;
  second.kernel.axes[axis] = std::max<std::int64_t>(left_over, 1);
  edit_sums(second.kernel, [&](ir::Affine& at) { at.constant += at.coefficients[axis] * each * parts; });
  second.kernel.reductions.push_back({{part_axis}, combiner, codegen::add_load(second.kernel, partials)});
  ir::Scalar total = result_of(second.kernel, second.kernel.reductions.size() - 1);
  if (left_over > 0) total = ir::call(combiner, {total, sum});
  for (ir::Store& store : second.kernel.stores) {
    store.value = substitute(store.value, [&](const ir::Scalar& leaf) { return leaf == sum ? total : leaf; });
  }
  return SplitSum{{canonical(first), canonical(second)}, bytes.value};
}

}  // namespace ricci::cpu
