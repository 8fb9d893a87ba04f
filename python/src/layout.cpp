#include "python/src/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace ricci::python {
namespace {

/// A label for each of `rank` axes. Those of an ellipsis count down from -2 at its right.
LabelLists::Term spelled_out(LabelLists::Term term, std::size_t rank) {
  const auto ellipsis = std::ranges::find(term, LabelLists::ellipsis);
  if (ellipsis == term.end() || rank + 1 < term.size()) return term;
  LabelLists::Term axes(rank + 1 - term.size());
  std::iota(axes.begin(), axes.end(), -1 - std::ssize(axes));
  term.insert(term.erase(ellipsis), axes.begin(), axes.end());
  return term;
}

}  // namespace

std::optional<Layout> choose_layout(Expression einsum, const std::vector<Steps>& operands, bool is_fortran) {
  LabelLists labels = einsum.labels() != nullptr && einsum.labels()->output ? *einsum.labels() : labels_in(einsum);
  if (labels.inputs.size() != operands.size()) return std::nullopt;
  std::size_t widest = 0;
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    LabelLists::Term& term = labels.inputs[operand];
    term = spelled_out(std::move(term), operands[operand].first.size());
    if (term.size() != operands[operand].first.size()) return std::nullopt;
    widest = std::max<std::size_t>(widest, std::ranges::count_if(term, [](std::int64_t label) { return label < 0; }));
  }
  const LabelLists::Term output = spelled_out(*labels.output, labels.output->size() - 1 + widest);
  if (output.size() < 2) return std::nullopt;

  Shape extents(output.size(), 1);
  Strides steps(output.size(), 0);
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    const auto& [shape, strides] = operands[operand];
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::size_t own = std::ranges::find(output, labels.inputs[operand][axis]) - output.begin();
      if (own == output.size() || shape[axis] == 1) continue;
      if (extents[own] == 1) extents[own] = shape[axis];
      if (shape[axis] > 1) steps[own] = std::max(steps[own], std::abs(strides[axis]));
    }
  }

  std::vector<std::int64_t> outermost_first(output.size());
  std::iota(outermost_first.begin(), outermost_first.end(), 0);
  std::ranges::sort(outermost_first, {},
                    [&](std::int64_t axis) { return std::pair(is_fortran ? -axis : -steps[axis], axis); });
  Layout layout(Shape(output.size()), std::vector<std::int64_t>(output.size()));
  for (std::int64_t place = 0; const std::int64_t axis : outermost_first) {
    layout.first[place] = extents[axis];
    layout.second[axis] = place++;
  }
  return layout;
}

}  // namespace ricci::python
