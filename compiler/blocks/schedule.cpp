#include "compiler/blocks/schedule.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/blocks/product.hpp"
#include "compiler/blocks/split.hpp"
#include "compiler/shape_free/arena.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/interrupt.hpp"

namespace ricci::blocks {
namespace {

/// One order for all temporaries, so that each step writes as it reads: the label with the longest sections is the
/// fastest, and among equals the output's.
Labels order_of_temporaries(const Legs& legs, const Labels& output_order) {
  std::vector<double> lengths;
  Labels all;
  for (const Shape& leg : legs) {
    double extent = 0;
    double squares = 0;
    for (const std::int64_t section : leg) {
      extent += static_cast<double>(section);
      squares += static_cast<double>(section) * static_cast<double>(section);
    }
    all.push_back(lengths.size());
    lengths.push_back(squares / std::max(extent, 1.0));
  }
  Labels order = joined(output_order, without(all, output_order));
  std::ranges::stable_sort(order, std::greater(), [&](Label label) { return lengths[label]; });
  return order;
}

class Scheduler {
 public:
  Scheduler(std::span<const Value> operands, const Value& output, const Legs& legs, const Machine& machine,
            bool may_merge)
      : operands_(operands),
        output_(output),
        legs_(legs),
        machine_(machine),
        may_merge_(may_merge),
        order_(order_of_temporaries(legs, memory_order(output.views))),
        buffers_(operands.size() + 1) {}

  Schedule run(const Node& root) && {
    store(root, output_);
    place_temporaries();
    return std::move(schedule_);
  }

 private:
  /// Works a node out wherever that is cheapest.
  Value value_of(const Node& node) {
    if (node.children.empty()) return operands_[node.operand];
    if (node.join) return multiply(node, nullptr);
    Value value = end_to_end(node.pattern, buffers_++, order_of(node), legs_);
    store(node, value);
    return value;
  }

  void store(const Node& node, const Value& target) {
    if (node.join) {
      multiply(node, &target);
    } else {
      add(sum_stage(value_of(node.children.empty() ? node : *node.children.front()), target));
    }
  }

  /// A factor that is worked out goes straight to its packed place. Returns the result, unless there is a target.
  Value multiply(const Node& node, const Value* target) {
    const Node& first = *node.children[0];
    const Node& second = *node.children[1];
    const Copies copies{
        {first.children.empty(), second.children.empty()}, target != nullptr, {run_of(node, 0), run_of(node, 1)}};
    const Way way = choose_way(node.join.value(), may_merge_ ? std::optional(copies) : std::nullopt, machine_);
    const Labels order = target != nullptr ? memory_order(target->views) : order_of(node);
    const Product product(node, way, {order_of(first), order_of(second), order}, legs_);

    PerFactor<Value> factors;
    for (const std::size_t factor : {0, 1}) {
      const Node& child = *node.children[factor];
      factors[factor] = way.merges[factor] ? product.packed(factor, buffers_++) : value_of(child);
      if (way.merges[factor]) store(child, factors[factor]);
    }
    if (target != nullptr && !product.merges()) {
      add(product.stage(factors, *target));
      return {};
    }
    Value made = product.merges() ? product.sectors(buffers_++) : end_to_end(node.pattern, buffers_++, order, legs_);
    add(product.stage(factors, made));
    if (target != nullptr) add(sum_stage(made, *target));
    return made;
  }

  Labels order_of(const Node& node) const {
    return node.children.empty() ? memory_order(operands_[node.operand].views) : among(order_, node.pattern.labels);
  }

  /// The mean extent of a factor's fastest labels, as far as they are all summed or all kept.
  double run_of(const Node& node, std::size_t factor) const {
    const Labels order = order_of(*node.children[factor]);
    const auto is_summed = [&](Label label) { return std::ranges::count(node.join.value().summed, label) > 0; };
    double run = 1;
    for (const Label label : order) {
      if (is_summed(label) != is_summed(order.front())) break;
      const auto extent = static_cast<double>(std::reduce(legs_[label].begin(), legs_[label].end()));
      if (extent > 0) run *= extent / static_cast<double>(legs_[label].size());
    }
    return run;
  }

  void add(Stage stage) {
    check_interrupt();
    drop_empty(stage);
    if (!has_reuse(stage.kernel)) stage.kernel = choose_sums(stage);
    std::optional<Split> split = split_long_tasks(stage, buffers_, legs_.size() + 3, machine_);
    if (!stage.tasks.empty()) schedule_.stages.push_back(std::move(stage));
    if (!split) return;
    ++buffers_;
    schedule_.stages.push_back(std::move(split->parts));
    add(std::move(split->totals));
  }

  void place_temporaries() {
    const std::size_t first = operands_.size() + 1;
    std::map<std::size_t, const Stage*> last_uses;
    for (const Stage& stage : schedule_.stages) {
      for (const Views& views : stage.tensors) last_uses[views.buffer] = &stage;
    }
    shape_free::Arena arena;
    std::vector<bool> is_placed(buffers_);
    schedule_.temporaries.resize(buffers_ - first);
    for (const Stage& stage : schedule_.stages) {
      if (const Views& stored = stage.tensors[result]; stored.buffer >= first && !is_placed[stored.buffer]) {
        is_placed[stored.buffer] = true;
        schedule_.temporaries[stored.buffer - first] = arena.take(static_cast<std::int64_t>(stored.elements()) *
                                                                  static_cast<std::int64_t>(size_of(machine_.type)));
      }
      for (const Views& views : stage.tensors) {
        if (is_placed[views.buffer] && last_uses[views.buffer] == &stage) {
          arena.give_back(schedule_.temporaries[views.buffer - first]);
        }
      }
    }
    schedule_.workspace_bytes = arena.peak();
  }

  std::span<const Value> operands_;
  const Value& output_;
  const Legs& legs_;
  const Machine& machine_;
  bool may_merge_;
  Labels order_;
  std::size_t buffers_;
  Schedule schedule_;
};

}  // namespace

Schedule schedule(const Node& root, std::span<const Value> operands, const Value& output, const Legs& legs,
                  const Machine& machine, std::int64_t memory_limit) {
  std::int64_t least = INT64_MAX;
  for (const bool may_merge : {true, false}) {
    Schedule made = Scheduler(operands, output, legs, machine, may_merge).run(root);
    if (made.workspace_bytes <= memory_limit) return made;
    least = std::min(least, made.workspace_bytes);
  }
  fail(ErrorKind::memory, "this block-sparse einsum needs a workspace of {} bytes, but the memory limit is {}", least,
       memory_limit);
}

}  // namespace ricci::blocks
