#include "compiler/derivatives/transpose_windows.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "compiler/analysis/axis_set.hpp"
#include "compiler/ir/displace.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::derivatives {
namespace {

using ir::Function;

/// How many times the terms of the convolution itself its transpose may have.
constexpr double most_growth = 3;

/// How a position in the tensor takes the place of an axis of a subscript.
struct Solved {
  ir::Subscript::Term term{};

  /// If that axis has a stride, the one of the taps, which gives way to a phase and `steps` multiples of the stride.
  ir::Subscript::Term taps{};
  ir::Range steps{};
  double growth = 1;

  bool has_phases() const { return term.coefficient > 1; }
};

bool is_whole_axis(const ir::Definition& definition, const ir::Subscript& subscript, const ir::Extent& extent) {
  const std::optional<ir::AxisId> axis = bare_axis(subscript);
  return axis && definition.axes[*axis].extent == extent;
}

std::optional<Solved> solve_stride(const ir::Definition& definition, const ir::Subscript& subscript,
                                   const ir::Extent& extent, const ir::AxisSet& fixed) {
  if (subscript.terms.size() != 2 || !extent.is_static()) return std::nullopt;
  ir::Subscript::Term strided = subscript.terms.front();
  ir::Subscript::Term taps = subscript.terms.back();
  if (fixed.contains(strided.axis)) std::swap(strided, taps);
  const ir::Extent& count = definition.axes[taps.axis].extent;
  const std::int64_t stride = strided.coefficient;
  if (fixed.contains(strided.axis) || stride < 2 || std::abs(taps.coefficient) != 1 || !count.is_static()) return {};
  const ir::Range reach = range_of(definition.axes, {{taps}, subscript.constant});
  const ir::Range steps = {floor_divide(reach.least, stride), floor_divide(reach.most, stride)};
  const std::int64_t terms = round_up(extent.value, stride) * (steps.most - steps.least + 1);
  return Solved{strided, taps, steps,
                static_cast<double>(terms) / positions(definition.axes, std::vector{strided.axis, taps.axis})};
}

/// Windows are solved for axes that are not among `fixed`.
std::optional<std::vector<Solved>> solve(const ir::Tensor& tensor, const ir::Definition& definition,
                                         const ir::Load& read, const ir::AxisSet& fixed) {
  std::vector<Solved> solution;
  double growth = 1;
  ir::AxisSet seen;
  for (const ir::Subscript& subscript : read.subscripts) {
    const ir::Extent& extent = tensor.shape[solution.size()];
    std::optional<Solved> best = solve_stride(definition, subscript, extent, fixed);
    for (const ir::Subscript::Term& term : subscript.terms) {
      if (!seen.insert(term.axis).second) return std::nullopt;
      const bool is_free = is_whole_axis(definition, subscript, extent) || !fixed.contains(term.axis);
      const Solved plain{.term = term,
                         .growth = static_cast<double>(extent.value) / positions(definition.axes, {&term.axis, 1})};
      if (is_free && std::abs(term.coefficient) == 1 && (!best || plain.growth < best->growth)) best = plain;
    }
    if (!best) return std::nullopt;
    growth *= solution.emplace_back(*best).growth;
  }
  return growth <= most_growth ? std::optional(solution) : std::nullopt;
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

class Transposer {
 public:
  Transposer(ir::Program& program, ir::Definition& definition) : program_(program), definition_(definition) {
    for (ir::AxisId axis = 0; axis < definition.axes.size(); ++axis) product_.reduced.push_back(axis);
  }

  void add(const ir::Subscript& subscript, const ir::Extent& extent, const Solved& solved) {
    const ir::AxisId old = solved.term.axis;
    std::erase(product_.reduced, old);
    results_.push_back(is_whole_axis(definition_, subscript, extent) ? old : add_like(old, extent));
    if (solved.has_phases()) {
      add_phases(subscript, extent, solved);
      return;
    }
    product_.kept.push_back(results_.back());
    if (results_.back() != old) displace_within(moved_, old, inverse(subscript, solved.term, results_.back()));
  }

  ir::Part finish(const ir::Scalar& moved, const ir::Scalar& other) {
    product_.body = ir::call(Function::multiply, {padded(moved, moved_), padded(other, taps_)});
    if (interleaving_.images.empty()) return product_;
    const ir::Scalar phases = extract(program_, definition_, product_, other.type);
    return {results_, {}, displace(definition_.loads, phases, interleaving_)};
  }

 private:
  ir::AxisId add_like(ir::AxisId axis, const ir::Extent& extent) {
    definition_.axes.push_back({definition_.axes[axis].name + '\'', extent});
    return definition_.axes.size() - 1;
  }

  void add_phases(const ir::Subscript& subscript, const ir::Extent& extent, const Solved& solved) {
    const auto [strided, stride] = solved.term;
    const auto [taps, sign] = solved.taps;
    const ir::AxisId whole = product_.kept.emplace_back(add_like(results_.back(), divide_up(extent.value, stride)));
    const ir::AxisId phase = product_.kept.emplace_back(add_like(whole, stride));
    const ir::AxisId step = add_like(taps, solved.steps.most - solved.steps.least + 1);
    std::ranges::replace(product_.reduced, taps, step);
    displace_within(moved_, strided, {{{whole, 1}, {step, -1}}, -solved.steps.least});
    displace_within(
        taps_, taps,
        {{{phase, sign}, {step, sign * stride}}, sign * (stride * solved.steps.least - subscript.constant)});
    const std::vector operands = {ir::position_of(results_.back()), ir::constant(stride, DType::i64)};
    interleaving_.images[whole] = {.shift = ir::call(Function::floor_divide, operands)};
    interleaving_.images[phase] = {.shift = ir::call(Function::modulo, operands)};
  }

  void displace_within(ir::Displacement& displacement, ir::AxisId axis, const ir::Subscript& image) {
    const ir::Scalar position = value_of(displacement.images[axis] = {image});
    const ir::Scalar end = value_of(definition_.axes[axis].extent, program_, definition_.loads);
    displacement.guard = both(std::move(displacement.guard),
                              both(ir::call(Function::greater_equal, {position, ir::constant(0, DType::i64)}),
                                   ir::call(Function::less, {position, end})));
  }

  /// The factor at the displaced positions, and 0 where those lie outside their axes.
  ir::Scalar padded(const ir::Scalar& factor, const ir::Displacement& displacement) {
    if (displacement.images.empty()) return factor;
    return ir::call(Function::select, {displacement.guard, displace(definition_.loads, factor, displacement),
                                       ir::constant(0, factor.type)});
  }

  ir::Program& program_;
  ir::Definition& definition_;
  ir::Part product_;
  std::vector<ir::AxisId> results_;
  ir::Displacement moved_;
  ir::Displacement taps_;
  ir::Displacement interleaving_;
};

}  // namespace

std::optional<ir::Part> transpose_windows(ir::Program& program, ir::Definition& definition, const ir::Load& read,
                                          std::span<const ir::Scalar> factors) {
  const ir::Tensor tensor = program.tensors[read.tensor];
  for (std::size_t moved = 0; moved < 2; ++moved) {
    const auto axes_of = [&](std::size_t factor) { return ir::set_of(varying_axes(definition, factors[factor])); };
    const std::optional<std::vector<Solved>> solution = solve(tensor, definition, read, axes_of(1 - moved));
    const auto has_taps_too = [&](const Solved& solved) {
      return solved.has_phases() && axes_of(moved).contains(solved.taps.axis);
    };
    if (!solution || std::ranges::any_of(*solution, has_taps_too)) continue;
    Transposer transposer(program, definition);
    for (std::size_t place = 0; place < tensor.shape.size(); ++place) {
      transposer.add(read.subscripts[place], tensor.shape[place], (*solution)[place]);
    }
    return transposer.finish(factors[moved], factors[1 - moved]);
  }
  return std::nullopt;
}

}  // namespace ricci::derivatives
