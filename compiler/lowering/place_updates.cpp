#include "compiler/lowering/place_updates.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/lowering/in_place.hpp"

namespace ricci::compiler {
namespace {

/// Goes through the groups from the last, so it knows what is still to be read and where each result ends up.
class UpdatePlacer {
 public:
  UpdatePlacer(ir::Program& program, std::span<const Overlap> overlaps)
      : program_(program), overlaps_(overlaps), homes_(program.tensors.size()), is_needed_(homes_.size()) {
    std::iota(homes_.begin(), homes_.end(), ir::TensorId{0});
  }

  std::vector<ir::Group> run(std::vector<ir::Group> groups) && {
    for (ir::Group& group : std::views::reverse(groups)) {
      if (program_.definitions[group.members.back()].base) {
        add_update(std::move(group));
      } else {
        add(std::move(group));
      }
    }
    std::ranges::reverse(groups_);

    const auto go_home = [&](ir::TensorId& tensor) { tensor = tensor < is_needed_.size() ? homes_[tensor] : tensor; };
    for (ir::Definition& definition : program_.definitions) go_home(definition.result);
    for (ir::Group& group : groups_) {
      std::ranges::for_each(group.loads, go_home, &ir::Load::tensor);
      for (ir::Group::Store& store : group.stores) go_home(store.element.tensor);
    }
    return std::move(groups_);
  }

 private:
  void add(ir::Group group) {
    for (const ir::Load& load : group.loads) {
      if (load.tensor < is_needed_.size()) is_needed_[load.tensor] = true;
    }
    groups_.push_back(std::move(group));
  }

  ir::Group define(ir::Definition definition) {
    program_.definitions.push_back(std::move(definition));
    return group_of(program_, program_.definitions.size() - 1);
  }

  bool are_one(const ir::Tensor& input, const ir::Tensor& output) const {
    return input.role == ir::Role::input && output.role == ir::Role::output &&
           std::ranges::count(overlaps_, Overlap{output.position, input.position, true, true}) > 0;
  }

  void add_update(ir::Group group) {
    const std::size_t member = group.members.back();
    const ir::TensorId result = program_.definitions[member].result;
    const ir::TensorId base = program_.definitions[member].base.value();
    const ir::Tensor& old = program_.tensors[base];
    const bool is_there = are_one(old, program_.tensors[homes_[result]]);
    const bool can_move = old.role == ir::Role::temporary && old.type == program_.tensors[result].type;
    const bool is_reused = !is_needed_[base] && (is_there || can_move);
    is_needed_[base] = true;
    if (!is_reused || !is_there) program_.definitions[member].base.reset();
    if (!is_reused) {
      add(std::move(group));
      add(define(copy_of(program_, base, result)));
      return;
    }
    if (can_move) homes_[base] = homes_[result];
    if (!works_in_place(group, base, result)) add(split_store(group));
    add(std::move(group));
  }

  /// Has the group store its values in a temporary of their own. Returns the group that then puts them in their places.
  ir::Group split_store(ir::Group& group) {
    ir::Group::Store& store = group.stores.front();
    const std::vector<ir::AxisId> axes = varying_axes(store.element);
    std::vector<ir::Extent> shape(axes.size());
    std::ranges::transform(axes, shape.begin(), [&](ir::AxisId axis) { return group.axes[axis].extent; });
    const ir::Load values = ir::element(add_temporary(program_, store.value.type, std::move(shape)), axes);
    ir::Group placing{.axes = group.axes,
                      .loads = {values},
                      .stores = {{std::exchange(store.element, values), {store.value.type, ir::Loaded{0}}}},
                      .members = {group.members.back()}};

    // Reports show the same two steps.
    ir::Definition update = program_.definitions[group.members.back()];
    const ir::Scalar value = extract(program_, update, {output_axes(update), {}, update.body}, store.value.type);
    program_.definitions.back().result = values.tensor;
    update.loads.back().tensor = values.tensor;
    program_.definitions[std::exchange(group.members.back(), program_.definitions.size() - 1)] =
        with_body(update, value);
    return compact(placing);
  }

  ir::Program& program_;
  std::span<const Overlap> overlaps_;
  std::vector<ir::TensorId> homes_;  ///< For each tensor, the one whose memory it has.
  std::vector<bool> is_needed_;      ///< By a group that has been passed.
  std::vector<ir::Group> groups_;
};

}  // namespace

ir::GroupedProgram place_updates(ir::GroupedProgram grouped, std::span<const Overlap> overlaps) {
  grouped.groups = UpdatePlacer(grouped.program, overlaps).run(std::move(grouped.groups));
  return grouped;
}

}  // namespace ricci::compiler
