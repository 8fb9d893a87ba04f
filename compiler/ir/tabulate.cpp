#include "compiler/ir/tabulate.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <numeric>
#include <set>
#include "compiler/ir/rewrite.hpp"

namespace ricci::ir {
namespace {

/// How many values a sum of indices takes; nothing unless it takes every one between its least and its greatest.
std::optional<Extent> count_values(std::span<const Axis> axes, std::vector<Subscript::Term> terms) {
  std::ranges::sort(terms, {}, [](const Subscript::Term& term) { return std::abs(term.coefficient); });
  Extent values = 1;
  std::int64_t fewest = 1;  // A dynamic extent may be 1.
  for (const auto& [axis, coefficient] : terms) {
    const Extent& extent = axes[axis].extent;
    if (std::abs(coefficient) > fewest || (coefficient < 0 && !extent.is_static())) return std::nullopt;
    values = values + (extent + -1) * std::abs(coefficient);
    if (extent.is_static()) fewest += (extent.value - 1) * std::abs(coefficient);
  }
  return values;
}

/// Whether no two of the sums share an index, so that all combinations of their values occur.
bool are_independent(std::span<const Subscript> sums, std::span<const AxisId> chosen) {
  std::set<AxisId> seen;
  return std::ranges::all_of(chosen, [&](AxisId sum) {
    return std::ranges::all_of(sums[sum].terms,
                               [&](const Subscript::Term& term) { return seen.insert(term.axis).second; });
  });
}

}  // namespace

Scalar tabulate(Program& program, Definition& whole, const Scalar& value) {
  // `windowed` has the axes of `whole`, and then one for each sum. `images` gives them all in the terms of `whole`.
  Definition windowed{.axes = whole.axes, .statement = whole.statement};
  std::vector<Subscript> images(whole.axes.size());
  for (AxisId axis = 0; axis < images.size(); ++axis) images[axis].terms.push_back({axis});
  const auto replace_sum = [&](Subscript& subscript) {
    if (subscript.terms.size() < 2) return;
    std::int64_t step = 0;
    for (const Subscript::Term& term : subscript.terms) step = std::gcd(step, term.coefficient);
    std::vector<Subscript::Term> terms = subscript.terms;
    for (Subscript::Term& term : terms) term.coefficient /= step;
    const std::optional<Extent> window = count_values(whole.axes, terms);
    if (!window) return;
    const Range range = range_of(whole.axes, {terms});
    const auto axis = static_cast<AxisId>(std::ranges::find(images, terms, &Subscript::terms) - images.begin());
    if (axis == images.size()) {
      images.push_back({terms, -range.least});
      windowed.axes.push_back({whole.axes[terms.front().axis].name, *window});
    }
    subscript = {{{axis, step}}, subscript.constant + step * range.least};
  };
  const Scalar body = substitute(value, [&](Scalar leaf) {
    if (const auto load = load_of(leaf)) {
      std::ranges::for_each(windowed.loads.emplace_back(whole.loads[*load]).subscripts, replace_sum);
      return with_load(std::move(leaf), windowed.loads.size() - 1);
    }
    replace_sum(std::get<Position>(leaf.node).subscript);
    return leaf;
  });

  const Part plain{varying_axes(whole, value), {}, value};
  const Part by_sums{varying_axes(windowed, body), {}, body};
  if (!are_independent(images, by_sums.kept) ||
      positions(windowed.axes, by_sums.kept) >= positions(whole.axes, plain.kept)) {
    return extract(program, whole, plain, value.type);
  }
  const Scalar stored = extract(program, windowed, by_sums, value.type);
  whole.loads.push_back(compose(windowed.loads.back(), images));
  return with_load(stored, whole.loads.size() - 1);
}

}  // namespace ricci::ir
