#include "compiler/shape_free/match.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::shape_free {
namespace {

/// Looking at the other forms takes about this long. Nor is a gain seen that is shorter than a launch.
constexpr double least_gain_seconds = 1e-6;

constexpr std::array tensors = {left, right, result};

/// Whether the axis's digits must merge into one in a tensor.
bool is_single(Stride stride) { return stride == Stride::unit || stride == Stride::linear; }

bool starts_dense(Stride stride) { return stride == Stride::unit || stride == Stride::vectors; }

/// A bit for each digit.
using Set = std::uint64_t;

/// Some work as a kernel would see it, with its factors exchanged or not.
class View {
 public:
  View(const Work& work, bool is_swapped)
      : work_(work), sources_{is_swapped ? right : left, is_swapped ? left : right, result} {
    for (std::size_t digit = 0; digit < work.digits.size(); ++digit) {
      const Set bit = Set{1} << digit;
      (work.digits[digit].is_summed ? summed : parallel) |= bit;
      for (const std::size_t tensor : tensors) {
        if (stride(digit, tensor) != 0) varying[tensor] |= bit;
        if (stride(digit, tensor) == 1) dense[tensor] |= bit;
      }
    }
    for (const std::size_t tensor : tensors) {
      element_bytes[tensor] = static_cast<std::int64_t>(ir::info_of(operand(tensor).type).bytes);
    }
  }

  const Operand& operand(std::size_t tensor) const { return work_.tensors[sources_[tensor]]; }
  std::int64_t extent(std::size_t digit) const { return work_.digits[digit].extent; }
  std::int64_t stride(std::size_t digit, std::size_t tensor) const {
    return work_.digits[digit].strides[sources_[tensor]];
  }

  Set summed = 0;
  Set parallel = 0;
  std::array<Set, 3> varying{};
  std::array<Set, 3> dense{};  ///< Those with a stride of 1.
  PerTensor element_bytes{};

 private:
  const Work& work_;
  std::array<std::size_t, 3> sources_;
};

/// The digits of some work, dealt to the axes of a form.
class Deal {
 public:
  Deal(const View& seen, const Form& form) : view(seen), form_(form), left_over_(seen.summed | seen.parallel) {
    for (std::size_t axis = 0; axis < form.rank && fits_; ++axis) fits_ = deal(axis);
    const auto is_aligned = [&](std::size_t tensor) {
      return view.operand(tensor).alignment >= form.alignments[tensor];
    };
    fits_ = fits_ && left_over_ == 0 && std::ranges::all_of(tensors, is_aligned);
  }

  bool fits() const { return fits_; }
  std::int64_t extent(std::size_t axis) const { return extents_[axis]; }

  /// The places among the work's of an axis's digits, the fastest first.
  std::span<const std::uint8_t> digits_on(std::size_t axis) const {
    return std::span(order_).subspan(starts_[axis], starts_[axis + 1] - starts_[axis]);
  }

  const View& view;

 private:
  /// Those that the axis could take, but for any that a later one needs to start with.
  Set candidates_for(std::size_t axis) const {
    Set found = left_over_ & (form_.axes[axis].is_summed ? view.summed : view.parallel);
    for (const std::size_t tensor : tensors) {
      if (form_.axes[axis].strides[tensor] == Stride::none) found &= ~view.varying[tensor];
      for (std::size_t later = axis + 1; later < form_.rank; ++later) {
        if (form_.axes[later].strides[tensor] == Stride::unit) found &= ~view.dense[tensor];
      }
    }
    return found;
  }

  /// Calls `take` with each digit of the run that starts at one, and returns its length.
  std::int64_t follow_run(const FormAxis& axis, Set candidates, std::size_t first, const auto& take) const {
    std::int64_t length = 1;
    for (Set untried = Set{1} << first; untried != 0;) {
      const std::size_t digit = std::countr_zero(untried);
      untried &= untried - 1;
      const auto follows = [&](std::size_t tensor) {
        return !is_single(axis.strides[tensor]) || view.stride(digit, tensor) == view.stride(first, tensor) * length;
      };
      if (!std::ranges::all_of(tensors, follows)) continue;
      take(digit);
      length *= view.extent(digit);
      untried = candidates &= ~(Set{1} << digit);
    }
    return length;
  }

  /// Of some digits, the one that starts the longest run.
  std::size_t best_start(const FormAxis& axis, Set candidates, Set starts) const {
    std::pair<std::int64_t, std::size_t> best(0, std::countr_zero(starts));
    if (std::has_single_bit(starts) || std::ranges::none_of(axis.strides, is_single)) return best.second;
    for (; starts != 0; starts &= starts - 1) {
      const std::size_t digit = std::countr_zero(starts);
      const std::int64_t length = follow_run(axis, candidates, digit, [](std::size_t) {});
      if (length > best.first) best = {length, digit};
    }
    return best.second;
  }

  bool suits(std::size_t axis, std::size_t tensor) const {
    const FormAxis& wanted = form_.axes[axis];
    const Stride stride = wanted.strides[tensor];
    std::span<const std::uint8_t> digits = digits_on(axis);
    if (form_.alignments[tensor] <= view.element_bytes[tensor] || stride == Stride::none || stride == Stride::unit) {
      return true;
    }
    if (stride == Stride::vectors && view.extent(digits.front()) % wanted.multiple != 0) return false;
    if (stride == Stride::linear && form_.uses_tma && view.stride(digits.front(), tensor) <= 0) return false;

    digits = stride == Stride::linear ? digits.first(1) : digits.subspan(stride == Stride::vectors ? 1 : 0);
    return std::ranges::all_of(digits, [&](std::size_t digit) {
      return (view.stride(digit, tensor) * view.element_bytes[tensor] & (form_.alignments[tensor] - 1)) == 0;
    });
  }

  bool deal(std::size_t axis) {
    const FormAxis& wanted = form_.axes[axis];
    const Set candidates = candidates_for(axis);
    Set starts = candidates;
    for (const std::size_t tensor : tensors) {
      if (starts_dense(wanted.strides[tensor])) starts &= view.dense[tensor];
      if (wanted.strides[tensor] == Stride::broadcast) starts &= ~view.varying[tensor];
    }

    starts_[axis + 1] = starts_[axis];
    extents_[axis] = 1;
    // A kernel that counts on neighbours along its lanes is not worth a price where there are none.
    if (starts == 0) {
      return wanted.multiple == 1 && (axis != form_.lane_axis || std::ranges::none_of(wanted.strides, starts_dense));
    }

    extents_[axis] = follow_run(wanted, candidates, best_start(wanted, candidates, starts), [&](std::size_t digit) {
      order_[starts_[axis + 1]++] = static_cast<std::uint8_t>(digit);
      left_over_ &= ~(Set{1} << digit);
    });
    return (extents_[axis] & (wanted.multiple - 1)) == 0 && extents_[axis] <= wanted.longest &&
           std::ranges::all_of(tensors, [&](std::size_t tensor) { return suits(axis, tensor); });
  }

  const Form& form_;
  Set left_over_;
  std::array<std::uint8_t, 64> order_{};
  std::array<std::size_t, most_axes + 1> starts_{};
  std::array<std::int64_t, most_axes> extents_{};
  bool fits_ = true;
};

/// The lines of 128 bytes that each element of a tensor takes, among the first 32 positions of an axis.
double lines_each(const Deal& deal, std::size_t axis, std::size_t tensor) {
  const auto element_bytes = static_cast<double>(deal.view.element_bytes[tensor]);
  double covered = 1;
  double lines = 1;
  for (const std::size_t digit : deal.digits_on(axis)) {
    const double count = std::min(static_cast<double>(deal.view.extent(digit)), 32 / covered);
    const double step = std::abs(static_cast<double>(deal.view.stride(digit, tensor))) * element_bytes / 128;
    lines *= std::clamp(count * step, 1.0, count);
    covered *= count;
    if (covered >= 32) break;
  }
  return lines / covered;
}

/// The time of work that one processor would do in `alone`, and all together in `shared`. How many threads a CPU is
/// given may change no choice, so one must not be much the worse for it.
double busy_seconds(double alone, double shared, const Machine& machine) {
  return machine.wake_seconds > 0 ? std::min(alone, machine.wake_seconds + 0.75 * shared + 0.25 * alone) : shared;
}

/// Most extents need no division, which would be much of a price's time.
double pieces(std::int64_t extent, std::int64_t length) {
  return static_cast<double>(extent <= length ? 1 : length == 1 ? extent : divide_up(extent, length));
}

double price(const Deal& deal, const Form& form, double memory_seconds, const Machine& machine) {
  double positions = 1;
  double tiles = 1;
  double steps = 1;
  double granules = 1;
  std::array<double, 3> taken = {1, 1, 1};
  for (std::size_t axis = 0; axis < form.rank; ++axis) {
    const FormAxis& own = form.axes[axis];

    const double own_granules = pieces(deal.extent(axis), own.granule);
    const double padded = own_granules * static_cast<double>(own.granule);
    const double count = pieces(deal.extent(axis), own.tile);
    positions *= padded;
    if (own.is_summed) granules *= own_granules;
    (own.is_summed ? steps : tiles) *= count;
    for (const std::size_t tensor : tensors) {
      taken[tensor] *= own.strides[tensor] != Stride::none ? padded : own.is_summed ? 1 : count;
    }
  }

  double alone = positions * form.pace.position + tiles * steps * form.pace.step;
  for (const std::size_t tensor : tensors) {
    const Stride along = form.axes[form.lane_axis].strides[tensor];
    const bool may_scatter = along == Stride::folded || along == Stride::linear;
    const double lines = may_scatter ? lines_each(deal, form.lane_axis, tensor) : 0;
    alone += taken[tensor] * (form.pace.element[tensor] + lines * form.pace.line);
  }

  // The two never overlap in full, which also breaks ties.
  const double together = form.pace.tiles_together;
  const double waves = std::ceil(tiles / (together * machine.processors));
  const double wave =
      std::max(alone / tiles * std::min(together, std::ceil(tiles / machine.processors)), granules * form.pace.latency);
  const double busy = busy_seconds(alone, waves * wave, machine);
  return machine.launch_seconds + std::max(busy, memory_seconds) + 0.2 * std::min(busy, memory_seconds);
}

/// An axis's digits, with the strides in the order of the form's tensors. Vectors count as single positions.
void list_digits(const Deal& deal, std::size_t axis, std::int64_t vector, std::vector<Digit>& digits) {
  digits.clear();
  for (const std::size_t digit : deal.digits_on(axis)) {
    const std::int64_t width = std::exchange(vector, 1);
    const auto stride = [&](std::size_t tensor) { return deal.view.stride(digit, tensor) * width; };
    if (deal.view.extent(digit) > width) {
      digits.push_back({deal.view.extent(digit) / width, {stride(left), stride(right), stride(result)}});
    }
  }
}

}  // namespace

Choice choose_form(const Work& work, const Catalog& catalog) {
  const Machine& machine = catalog.machine;
  const double memory_seconds = work.bytes() / machine.bytes_per_second;
  const DType input = work.tensors[work.has(left) ? left : result].type;

  const std::array<View, 2> views = {{{work, false}, {work, true}}};
  Choice best;
  for (const Form& form : catalog.of_kind(work.operation, input, work.tensors[result].type)) {
    if (best.seconds < machine.launch_seconds + std::max(least_gain_seconds, machine.launch_seconds)) break;
    const bool is_symmetric =
        std::ranges::all_of(form.axes, [](const FormAxis& axis) { return axis.strides[left] == axis.strides[right]; });
    for (const bool is_swapped : {false, true}) {
      if (is_swapped && (is_symmetric || !work.has(right))) break;
      const Deal deal(views[is_swapped ? 1 : 0], form);
      const double seconds = deal.fits() ? price(deal, form, memory_seconds, machine) : INFINITY;
      if (seconds < best.seconds) best = {&form, is_swapped, seconds};
    }
  }
  return best;
}

std::optional<Launch> bind(const Work& work, const Choice& choice, const Catalog& catalog) {
  const Form& form = *choice.form;
  const View view(work, choice.is_swapped);
  const Deal deal(view, form);
  Launch launch{.form = static_cast<std::size_t>(&form - catalog.forms.data()),
                .buffers = {view.operand(left).location, view.operand(right).location, view.operand(result).location},
                .is_serial = choice.seconds < catalog.machine.wake_seconds};
  launch.folds.reserve(4 * form.rank + 2 * work.digits.size());
  std::vector<Digit> digits;
  digits.reserve(work.digits.size());

  for (std::size_t axis = 0; axis < form.rank; ++axis) {
    const FormAxis& own = form.axes[axis];
    const std::int64_t vector = std::ranges::count(own.strides, Stride::vectors) > 0 ? own.multiple : 1;
    launch.parameters[extent_parameter(axis)] = deal.extent(axis) / vector;
    list_digits(deal, axis, vector, digits);

    for (const std::size_t tensor : tensors) {
      std::int64_t& parameter = launch.parameters[stride_parameter(axis, tensor)];
      if (own.strides[tensor] == Stride::linear) {
        // TMA wants an aligned stride even for an extent of 1.
        parameter =
            deal.extent(axis) == 1 ? form.alignments[tensor] : deal.view.stride(deal.digits_on(axis).front(), tensor);
      } else if (has_fold(own.strides[tensor])) {
        parameter = std::ssize(launch.folds);
        if (!append_fold(launch.folds, digits, tensor, catalog.machine.has_reciprocals)) return std::nullopt;
      }
    }
  }
  if (launch.folds.size() > most_fold_words) return std::nullopt;
  return launch;
}

double ideal_seconds(const Work& work, const Catalog& catalog) {
  const Machine& machine = catalog.machine;
  const DType type = work.tensors[left].type;
  double position = 0;
  if (work.operation == Operation::product) {
    const std::span<const Form> forms = catalog.of_kind(Operation::product, type, type);
    position = INFINITY;
    for (const Form& form : forms.empty() ? catalog.of_kind(Operation::product, DType::f32, DType::f32) : forms) {
      position = std::min(position, form.pace.position);
    }
  }
  const double alone = work.positions() * position;
  const double busy = busy_seconds(alone, alone / machine.processors, machine);
  return machine.launch_seconds + std::max(busy, work.bytes() / machine.bytes_per_second);
}

}  // namespace ricci::shape_free
