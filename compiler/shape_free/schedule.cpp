#include "compiler/shape_free/schedule.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "compiler/fusion/rounding.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/shape_free/arena.hpp"
#include "compiler/shape_free/route.hpp"

namespace ricci::shape_free {
namespace {

using Region = compiler::Location::Region;

/// An operand, or the result of a step.
struct Value {
  struct Axis {
    order::Label label;
    std::int64_t stride;
  };

  Operand operand{};
  std::vector<Axis> axes{};  ///< Each label once, the fastest first, and none of extent 1.
};

Value value_of(const Spec& spec, const auto& label_of, compiler::Location location) {
  Value value{{location, spec.dtype, static_cast<std::int64_t>(spec.alignment)}};
  value.axes.reserve(spec.shape.size());
  std::int64_t dense = 1;
  for (std::size_t axis = spec.shape.size(); axis-- > 0; dense *= spec.shape[axis]) {
    if (spec.shape[axis] == 1) continue;
    auto own = std::ranges::find(value.axes, label_of(axis), &Value::Axis::label);
    if (own == value.axes.end()) own = value.axes.insert(own, {label_of(axis), 0});
    own->stride += spec.strides.empty() ? dense : spec.strides[axis];
  }
  if (!spec.strides.empty() || value.axes.size() < spec.shape.size()) {
    std::ranges::sort(value.axes, {},
                      [](const Value::Axis& axis) { return std::pair(std::abs(axis.stride), axis.label); });
  }
  return value;
}

class Scheduler {
 public:
  Scheduler(const Einsum& einsum, const Catalog& catalog)
      : einsum_(einsum),
        catalog_(catalog),
        uses_(einsum.labelling.count),
        output_(value_of(einsum.output, std::identity(), {Region::output})) {
    labels_.reserve(std::min(einsum.labelling.count, max_rank));
    for (const Value::Axis& axis : output_.axes) ++uses_[axis.label];
  }

  std::optional<Schedule> run(const order::Tree& tree) && {
    if (std::ranges::count(einsum_.output.shape, 0) > 0) return Schedule{};
    if (std::ranges::count(einsum_.extents, 0) > 0) {
      add(work_on(Operation::clear, {}, output_));
    } else {
      contract(tree);
    }
    schedule_.workspace_bytes = arena_.peak();
    schedule_.steps = tree.size();
    return fits_ && arena_.peak() <= einsum_.memory_limit ? std::optional(std::move(schedule_)) : std::nullopt;
  }

 private:
  using Factors = std::array<const Value*, 2>;

  void contract(const order::Tree& tree) {
    values_.reserve(einsum_.inputs.size() + tree.size());
    schedule_.launches.reserve(tree.size());
    for (std::size_t input = 0; input < einsum_.inputs.size(); ++input) add_input(input);
    const std::vector<bool> is_rounded = find_rounded(tree);
    for (const std::vector<std::size_t>& step : tree) {
      if (!fits_) return;
      const Factors factors = {&values_[step.front()], step.size() > 1 ? &values_[step.back()] : nullptr};
      const bool is_last = &step == &tree.back();
      if (is_last && !einsum_.overlaps_output) {
        add_step(factors, output_);
        return;
      }

      DType type = ir::arithmetic_type(einsum_.type);
      if (!is_rounded.empty() && is_rounded[values_.size()]) type = DType::bf16;
      values_.push_back(temporary(keep_labels(factors), is_last ? einsum_.output.dtype : type));
      add_step(factors, values_.back());
      for (const Value* factor : factors) release(factor);
    }
    // The last step could have overwritten what it had yet to read.
    add(work_on(Operation::copy, {&values_.back()}, output_));
  }

  /// An operand is converted first unless the steps' own arithmetic would give it the same value.
  void add_input(std::size_t input) {
    const std::vector<order::Label>& labels = einsum_.labelling.operands[input];
    Value value =
        value_of(einsum_.inputs[input], [&](std::size_t axis) { return labels[axis]; }, {Region::input, input});
    for (const Value::Axis& axis : value.axes) ++uses_[axis.label];

    const DType own = value.operand.type;
    const bool is_narrow = ir::arithmetic_type(own) != ir::arithmetic_type(einsum_.type);
    if (own != einsum_.type && (is_narrow || ir::promote(std::array{own, einsum_.type}) != einsum_.type)) {
      Value converted = temporary(labels_of(value), einsum_.type);
      add(work_on(Operation::copy, {&value}, converted));
      value = std::move(converted);
    }
    values_.push_back(std::move(value));
  }

  static std::vector<order::Label> labels_of(const Value& value) {
    std::vector<order::Label> labels(value.axes.size());
    std::ranges::transform(value.axes, labels.begin(), &Value::Axis::label);
    return labels;
  }

  double elements(const Value& value) const {
    double count = 1;
    for (const Value::Axis& axis : value.axes) count *= static_cast<double>(einsum_.extents[axis.label]);
    return count;
  }

  double elements(std::span<const order::Label> labels) const {
    double count = 1;
    for (const order::Label label : labels) count *= static_cast<double>(einsum_.extents[label]);
    return count;
  }

  /// Uses up the factors' labels. Those that are still needed come in the larger factor's order, and then the other's.
  std::span<const order::Label> keep_labels(Factors factors) {
    if (factors[1] != nullptr && elements(*factors[1]) > elements(*factors[0])) std::swap(factors[0], factors[1]);
    const std::span present = std::span(factors).first(factors[1] != nullptr ? 2 : 1);
    for (const Value* factor : present) {
      for (const Value::Axis& axis : factor->axes) --uses_[axis.label];
    }

    labels_.clear();
    for (const Value* factor : present) {
      for (const auto& [label, stride] : factor->axes) {
        if (uses_[label] > 0 && std::ranges::count(labels_, label) == 0) labels_.push_back(label);
      }
    }
    for (const order::Label label : labels_) ++uses_[label];
    return labels_;
  }

  /// For each value, whether it is to be held in bf16 for the tensor cores. Empty if none is.
  std::vector<bool> find_rounded(const order::Tree& tree) const {
    if (einsum_.type != DType::bf16 || tree.size() < 2 ||
        catalog_.of_kind(Operation::product, DType::bf16, DType::bf16).empty()) {
      return {};
    }

    const auto operand_of = [](const Value& value) {
      order::Operand operand{labels_of(value)};
      std::ranges::sort(operand.labels);
      return operand;
    };
    order::Network network{.output = operand_of(output_), .extents = {einsum_.extents.begin(), einsum_.extents.end()}};
    std::ranges::transform(values_, std::back_inserter(network.operands), operand_of);
    const order::Path path = path_of(network, tree);

    std::vector<bool> is_rounded(values_.size() + tree.size());
    for (const order::Step& step : path) {
      const double terms = elements(step.kept) * elements(step.summed);
      const auto reuse = [&](std::size_t value) {
        return terms /
               elements(value < values_.size() ? network.operands[value].labels : path[value - values_.size()].kept);
      };
      const bool is_large =
          fusion::is_worth_rounding(terms, std::min(reuse(step.operands.front()), reuse(step.operands.back())));
      for (const std::size_t value : step.operands) is_rounded[value] = is_large && !step.summed.empty();
    }
    return is_rounded;
  }

  /// Dense, with the first label the fastest.
  Value temporary(std::span<const order::Label> labels, DType type) {
    Value value{{.type = type}};
    fits_ = fits_ && elements(labels) * static_cast<double>(size_of(type)) <=
                         static_cast<double>(std::min(einsum_.memory_limit, compiler::max_temporary_bytes));
    if (!fits_) return value;

    std::int64_t size = 1;
    value.axes.reserve(labels.size());
    for (const order::Label label : labels) {
      value.axes.push_back({label, std::exchange(size, size * einsum_.extents[label])});
    }
    value.operand.location.offset = arena_.take(size * static_cast<std::int64_t>(size_of(type)));
    return value;
  }

  void release(const Value* value) {
    if (value != nullptr && value->operand.location.region == Region::workspace) {
      arena_.give_back(value->operand.location.offset);
    }
  }

  /// It has a digit for each label of any of its tensors, and sums those that the result lacks.
  Work work_on(Operation operation, const Factors& factors, const Value& stored) {
    Work work{.operation = operation};
    work.digits.reserve(std::min(einsum_.labelling.count, max_rank));
    labels_.clear();
    for (const auto& [tensor, value] :
         {std::pair(result, &stored), std::pair(left, factors[0]), std::pair(right, factors[1])}) {
      if (value == nullptr) continue;
      work.tensors[tensor] = value->operand;
      for (const auto& [label, stride] : value->axes) {
        const std::size_t digit = std::ranges::find(labels_, label) - labels_.begin();
        if (digit == labels_.size()) {
          labels_.push_back(label);
          work.digits.push_back({.extent = einsum_.extents[label], .is_summed = tensor != result});
        }
        work.digits[digit].strides[tensor] = stride;
      }
    }
    return work;
  }

  void add_step(const Factors& factors, const Value& stored) {
    Work work = work_on(factors[1] != nullptr ? Operation::product : Operation::sum, factors, stored);
    if (!work.has(right) && std::ranges::none_of(work.digits, &Digit::is_summed)) work.operation = Operation::copy;
    add(work);
  }

  void add(const Work& work) {
    fits_ = fits_ && work.positions() <= most_positions;
    if (!fits_) return;
    const Route route =
        find_route(work, catalog_, std::min(einsum_.memory_limit, compiler::max_temporary_bytes) - arena_.end());
    fits_ = std::isfinite(route.seconds);
    if (!fits_) return;

    const std::int64_t scratch = route.scratch_bytes > 0 ? arena_.take(route.scratch_bytes) : 0;
    for (const auto& [part, choice] : route.legs) {
      std::optional<Launch> launch = bind(part, choice, catalog_);
      fits_ = fits_ && launch.has_value();
      if (!launch) break;
      for (compiler::Location& location : launch->buffers) {
        if (location.region == Region::workspace && location.tensor == in_scratch) {
          location = {.offset = scratch + location.offset};
        }
      }
      schedule_.launches.push_back(std::move(*launch));
    }
    if (route.scratch_bytes > 0) arena_.give_back(scratch);
    schedule_.seconds += route.seconds;
    schedule_.ideal_seconds += ideal_seconds(work, catalog_);
  }

  const Einsum& einsum_;
  const Catalog& catalog_;
  std::vector<std::size_t> uses_;  ///< For each label, the values that have it and are yet to be read, and the output.
  std::vector<order::Label> labels_;  ///< Room for those of one step at a time.
  Value output_;
  std::vector<Value> values_;
  Arena arena_;
  Schedule schedule_;
  bool fits_ = true;
};

}  // namespace

std::optional<Schedule> schedule(const Einsum& einsum, const order::Tree& tree, const Catalog& catalog) {
  return Scheduler(einsum, catalog).run(tree);
}

}  // namespace ricci::shape_free
