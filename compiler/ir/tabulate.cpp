#include "compiler/ir/tabulate.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::ir {

Scalar tabulate(Program& program, Definition& whole, const Scalar& value) {
  // `windowed` has the axes of `whole`, and then one for each sum. `images` gives them all in the terms of `whole`.
  Definition windowed{.axes = whole.axes};
  std::vector<Subscript> images(whole.axes.size());
  for (AxisId axis = 0; axis < images.size(); ++axis) images[axis].terms.push_back({axis});
  const auto replace_sum = [&](Subscript& subscript) {
    Extent window = 1;
    for (const auto& [axis, coefficient] : subscript.terms) {
      if (coefficient < 0 && !whole.axes[axis].extent.is_static()) return;
      window = window + (whole.axes[axis].extent + -1) * std::abs(coefficient);
    }
    if (subscript.terms.size() < 2) return;
    const Range range = range_of(whole.axes, {subscript.terms});
    const auto axis =
        static_cast<AxisId>(std::ranges::find(images, subscript.terms, &Subscript::terms) - images.begin());
    if (axis == images.size()) {
      images.push_back({subscript.terms, -range.least});
      windowed.axes.push_back({whole.axes[subscript.terms.front().axis].name, window});
    }
    subscript = {{{axis}}, subscript.constant + range.least};
  };
  const Scalar body = substitute(value, [&](Scalar leaf) {
    if (const auto load = load_of(leaf)) {
      std::ranges::for_each(windowed.loads.emplace_back(whole.loads[*load]).subscripts, replace_sum);
      return with_load(std::move(leaf), windowed.loads.size() - 1);
    }
    replace_sum(std::get<Position>(leaf.node).subscript);
    return leaf;
  });

  // A strided sum skips some values in its range, where a fault would be a false one.
  const Part plain{varying_axes(whole, value), {}, value};
  const Part table{varying_axes(windowed, body), {}, body};
  if (can_fault(value) || positions(windowed.axes, table.kept) >= positions(whole.axes, plain.kept)) {
    return extract(program, whole, plain, value.type);
  }
  const Scalar stored = extract(program, windowed, table, value.type);
  whole.loads.push_back(compose(windowed.loads.back(), images));
  return with_load(stored, whole.loads.size() - 1);
}

}  // namespace ricci::ir
