#include "compiler/derivatives/transpose_windows.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "compiler/analysis/axis_set.hpp"
#include "compiler/ir/displace.hpp"

namespace ricci::derivatives {
namespace {

using ir::Function;

/// How many times the terms of the convolution itself its transpose may have.
constexpr double most_growth = 3;

/// For each subscript, the axis that gives way to a position in the tensor.
struct Solution {
  std::vector<ir::Subscript::Term> solved{};
  double growth = 1;
};

bool is_whole_axis(const ir::Definition& definition, const ir::Subscript& subscript, const ir::Extent& extent) {
  const std::optional<ir::AxisId> axis = bare_axis(subscript);
  return axis && definition.axes[*axis].extent == extent;
}

/// Windows are solved for axes that are not among `fixed`.
std::optional<Solution> solve(const ir::Tensor& tensor, const ir::Definition& definition, const ir::Load& read,
                              const ir::AxisSet& fixed) {
  Solution solution;
  ir::AxisSet seen;
  for (const ir::Subscript& subscript : read.subscripts) {
    const ir::Extent& extent = tensor.shape[solution.solved.size()];
    std::optional<ir::Subscript::Term> best;
    const auto length = [&](const ir::Subscript::Term& term) { return definition.axes[term.axis].extent.value; };
    for (const ir::Subscript::Term& term : subscript.terms) {
      if (!seen.insert(term.axis).second) return std::nullopt;
      const bool is_free = is_whole_axis(definition, subscript, extent) || !fixed.contains(term.axis);
      if (is_free && std::abs(term.coefficient) == 1 && (!best || length(term) > length(*best))) best = term;
    }
    if (!best) return std::nullopt;
    solution.solved.push_back(*best);
    solution.growth *= static_cast<double>(extent.value) / static_cast<double>(length(*best));
  }
  return solution.growth <= most_growth ? std::optional(solution) : std::nullopt;
}

/// The position on the solved axis at which a subscript equals that on `axis`.
ir::Subscript inverse(const ir::Subscript& subscript, ir::Subscript::Term solved, ir::AxisId axis) {
  ir::Subscript image{.constant = -solved.coefficient * subscript.constant};
  for (const auto& [other, coefficient] : subscript.terms) {
    if (other != solved.axis) image.terms.push_back({other, -solved.coefficient * coefficient});
  }
  image.terms.push_back({axis, solved.coefficient});
  return image;
}

}  // namespace

std::optional<ir::Part> transpose_windows(const ir::Program& program, ir::Definition& definition, const ir::Load& read,
                                          std::span<const ir::Scalar> factors) {
  const ir::Tensor& tensor = program.tensors[read.tensor];
  for (std::size_t moved = 0; moved < 2; ++moved) {
    const ir::Scalar& other = factors[1 - moved];
    const std::optional<Solution> solution =
        solve(tensor, definition, read, ir::set_of(varying_axes(definition, other)));
    if (!solution) continue;

    ir::Part part;
    for (ir::AxisId axis = 0; axis < definition.axes.size(); ++axis) part.reduced.push_back(axis);
    ir::Displacement displacement;
    for (std::size_t place = 0; place < tensor.shape.size(); ++place) {
      const ir::Subscript::Term solved = solution->solved[place];
      std::erase(part.reduced, solved.axis);
      if (is_whole_axis(definition, read.subscripts[place], tensor.shape[place])) {
        part.kept.push_back(solved.axis);
        continue;
      }
      const ir::Axis own = definition.axes[solved.axis];
      part.kept.push_back(definition.axes.size());
      definition.axes.push_back({own.name + '\'', tensor.shape[place]});
      const ir::Image& image =
          displacement.images[solved.axis] = {inverse(read.subscripts[place], solved, part.kept.back())};
      const ir::Scalar is_inside =
          both(ir::call(Function::greater_equal, {value_of(image), ir::constant(0, DType::i64)}),
               ir::call(Function::less, {value_of(image), value_of(own.extent, program, definition.loads)}));
      displacement.guard = both(std::move(displacement.guard), is_inside);
    }
    const ir::Scalar padded = ir::call(
        Function::select,
        {displacement.guard, displace(definition.loads, factors[moved], displacement), ir::constant(0, other.type)});
    part.body = ir::call(Function::multiply, {padded, other});
    return part;
  }
  return std::nullopt;
}

}  // namespace ricci::derivatives
