#include "runtime/recipe/soundness.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "ricci/error.hpp"
#include "runtime/recipe/runner.hpp"

namespace ricci::runtime {
namespace {

using compiler::Location;
using std::ranges::all_of;

bool is_valid(const Spec& spec) try {
  ir::validate(spec, "");
  return true;
} catch (const Error&) {
  return false;
}

bool is_below(const std::set<std::size_t>& positions, std::size_t count) {
  return positions.empty() || *positions.rbegin() < count;
}

bool has_sound_signature(const Recipe& recipe) {
  const Signature& signature = recipe.signature;
  const auto is_alias = [&](const Alias& alias) {
    return alias.input < recipe.inputs.size() && alias.output < recipe.outputs.size();
  };
  const auto is_fit = [&](const ir::Checks::Fit& fit) {
    return fit.scalar < signature.scalars.size() && ir::is_known(fit.type) && ir::is_integer_type(fit.type);
  };
  const bool names_fit = signature.has_names() ? signature.inputs.size() == recipe.inputs.size() &&
                                                     signature.outputs.size() == recipe.outputs.size()
                                               : signature == Signature{} && recipe.outputs.size() == 1;
  return names_fit && all_of(recipe.inputs, is_valid) && all_of(recipe.outputs, is_valid) &&
         all_of(recipe.aliases, is_alias) && all_of(recipe.checks.fits, is_fit);
}

bool is_known(const Recipe& recipe, const ir::Size& size) {
  std::set<std::size_t> parameters;
  collect_parameters(size, parameters);
  return is_below(parameters, recipe.dynamics.parameters.size());
}

bool has_sound_dynamics(const Recipe& recipe) {
  const auto& [parameters, inputs, outputs, slots, cuts] = recipe.dynamics;
  if (parameters.empty()) return slots.empty() && cuts.empty();
  const auto are_known = [&](const std::vector<ir::Size>& sizes) {
    return all_of(sizes, [&](const ir::Size& size) { return is_known(recipe, size); });
  };
  const auto is_extent = [](const ir::Extent& extent) {
    return extent.is_static() || extent.terms.front().parameters.size() == 1;
  };
  const auto fits = [&](const compiler::Layout& layout, const Spec& spec) {
    return layout.shape.size() == spec.shape.size() && layout.strides.size() == spec.shape.size() &&
           are_known(layout.shape) && are_known(layout.strides) && all_of(layout.shape, is_extent);
  };
  const auto is_cut = [&](const compiler::DynamicCut& cut) {
    return cut.whole < cut.slice && cut.slice < recipe.dynamics.parameters.size() &&
           cut.moves.size() == recipe.inputs.size() + recipe.outputs.size() && are_known(cut.moves);
  };
  return all_of(cuts, is_cut) && all_of(parameters, [](const ir::Parameter& each) { return each.multiple > 0; }) &&
         std::ranges::equal(inputs, recipe.inputs, fits) && std::ranges::equal(outputs, recipe.outputs, fits) &&
         all_of(slots, are_known, &compiler::WorkspaceSlots::value_type::second);
}

bool has_place(const Recipe& recipe, const Location& location) {
  switch (location.region) {
    case Location::Region::input:
      return location.tensor < recipe.inputs.size();
    case Location::Region::output:
      return location.tensor < recipe.outputs.size();
    case Location::Region::workspace:
      return location.offset >= 0 && location.offset <= recipe.workspace_bytes &&
             (recipe.dynamics.parameters.empty() || location.tensor < recipe.dynamics.slots.size());
    case Location::Region::extent:
      return location.tensor < recipe.dynamics.parameters.size();
    case Location::Region::scalar:
      return location.tensor < recipe.signature.first_word(recipe.signature.scalars.size());
    case Location::Region::fault:
    case Location::Region::number:
    case Location::Region::blocks:
      return true;
  }
  return false;
}

bool is_sound(const Recipe& recipe, const Launch& launch) {
  const auto is_map = [&](const codegen::TensorMap& map) {
    const std::size_t rank = map.extents.size();
    const auto are_known = [&](const std::vector<ir::Size>& sizes) {
      return (sizes.empty() || sizes.size() == rank) &&
             all_of(sizes, [&](const ir::Size& size) { return is_known(recipe, size); });
    };
    return map.argument < launch.arguments.size() && rank <= 5 && map.strides.size() == rank &&
           map.box.size() == rank && are_known(map.dynamic_extents) && are_known(map.dynamic_strides) &&
           map.dynamic_extents.size() == map.dynamic_strides.size();
  };
  const codegen::Grid& grid = launch.geometry.grid;
  const auto is_axis = [&](const codegen::Grid::Axis& axis) { return axis.tile > 0 && is_known(recipe, axis.extent); };
  return grid.tiles_each > 0 && all_of(grid.axes, is_axis) && launch.step < recipe.steps.size() &&
         launch.binary < recipe.binaries.size() &&
         codegen::tensor_map_word(launch.arguments.size(), launch.tensor_maps.size()) <= ArgumentRecord().size() &&
         all_of(launch.tensor_maps, is_map) &&
         all_of(launch.arguments, [&](const Location& location) { return has_place(recipe, location); });
}

bool has_sound_loops(const Recipe& recipe) {
  using compiler::Loop;
  std::size_t next = 0;
  for (const Loop& loop : recipe.loops) {
    if (loop.first < next || loop.first >= recipe.launches.size() || loop.members.empty() ||
        loop.members.size() > recipe.launches.size() - loop.first || loop.cuts.size() > compiler::max_cuts ||
        !all_of(loop.cuts, [](const Loop::Cut& cut) { return cut.count > 0; }) ||
        count_runs(loop) > std::exp2(compiler::max_cuts)) {
      return false;
    }
    const auto is_condition = [&](const Loop::Condition& each) {
      return each.cut < loop.cuts.size() && each.first >= 0 && each.first <= each.last &&
             each.last < loop.cuts[each.cut].count;
    };
    const auto is_move = [&](const Loop::Move& move) {
      return move.cut < loop.cuts.size() && move.argument < recipe.launches[next].arguments.size();
    };
    next = loop.first;
    for (const Loop::Member& member : loop.members) {
      if (!all_of(member.conditions, is_condition) || !all_of(member.moves, is_move)) return false;
      ++next;
    }
  }
  return true;
}

}  // namespace

bool is_sound(const Recipe& recipe) {
  const auto is_step = [&](const StepReport& step) {
    return is_below(step.inputs_read, recipe.inputs.size()) && is_below(step.outputs_written, recipe.outputs.size());
  };
  return has_sound_signature(recipe) && has_sound_dynamics(recipe) && recipe.sources.size() == recipe.binaries.size() &&
         recipe.workspace_bytes >= 0 && has_sound_loops(recipe) && all_of(recipe.steps, is_step) &&
         all_of(recipe.launches, [&](const Launch& launch) { return is_sound(recipe, launch); });
}

}  // namespace ricci::runtime
