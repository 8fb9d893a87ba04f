#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "compiler/ir/group.hpp"
#include "compiler/order/order.hpp"

namespace ricci::fusion {

/// What may be spent to be rid of a temporary that is past the budget.
inline constexpr double max_slowdown_for_memory = 8;

/// The groups of a program while they are being joined. Each has a slot, and they run in the order of their slots.
class Slots {
 public:
  /// Starts with a group for each definition.
  Slots(const ir::Program& program, const order::Budget& budget);

  const ir::Program& program() const { return program_; }
  const order::Budget& budget() const { return budget_; }
  std::size_t size() const { return groups_.size(); }
  bool is_filled(std::size_t slot) const { return groups_[slot].has_value(); }
  const ir::Group& operator[](std::size_t slot) const { return *groups_[slot]; }

  /// The first tensor that a slot stores.
  ir::TensorId result_of(std::size_t slot) const { return groups_[slot]->stores.front().element.tensor; }

  std::optional<std::size_t> writer_of(ir::TensorId tensor) const { return writers_[tensor]; }
  const std::set<std::size_t>& readers_of(ir::TensorId tensor) const { return readers_[tensor]; }
  bool is_too_large(ir::TensorId tensor) const;

  /// Whether a slot assigns a part of a tensor, or stores one that is then so changed. It keeps its place and its
  /// stores.
  bool is_pinned(std::size_t slot) const;

  /// Whether a part of a tensor that a slot reads is assigned after it, and before a later one. Moving the slot's work
  /// there would cost a copy of all that tensor.
  bool is_overwritten_before(std::size_t slot, std::size_t later) const;

  /// Fills an empty slot. `quote` is the back end's own prediction, for a group whose form `price` does not know.
  void put(std::size_t slot, ir::Group group, std::optional<double> quote = {});
  void clear(std::size_t slot);

  bool has_quote() const;
  double seconds(std::size_t slot, const compiler::CostModel& costs) const;

  /// The slots, each after those that read it, so that a producer meets readers that have already taken in all that
  /// lies between it and an output. Large results go first: a reader may have room for only one producer's reduction.
  std::vector<std::size_t> from_outputs() const;

  std::vector<ir::Group> groups() &&;

 private:
  const ir::Program& program_;
  order::Budget budget_;
  std::vector<std::optional<ir::Group>> groups_;
  std::vector<std::optional<double>> quotes_;
  std::vector<std::optional<std::size_t>> writers_;
  std::vector<std::set<std::size_t>> readers_;
  std::vector<std::optional<std::size_t>> updaters_;  ///< For each tensor, the slot whose base it is.
};

}  // namespace ricci::fusion
