#include "runtime/plan/fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/layout.hpp"
#include "compiler/slicing/dynamic_cuts.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/recipe/runner.hpp"

namespace ricci::runtime {
namespace {

using compiler::Layout;
using Extents = std::span<const std::int64_t>;

constexpr std::int64_t unknown = -1;

bool has_shape(const Spec& spec, const Layout& layout, Extents extents) {
  return std::ranges::equal(spec.shape, layout.shape, {}, {},
                            [&](const ir::Size& size) { return evaluate(size, extents); });
}

bool has_strides(const Spec& spec, const Layout& layout, Extents extents) {
  if (std::ranges::count(spec.shape, 0) > 0) return true;
  std::int64_t dense = 1;
  for (std::size_t axis = spec.shape.size(); axis-- > 0; dense *= spec.shape[axis]) {
    const std::int64_t stride = spec.strides.empty() ? dense : spec.strides[axis];
    if (spec.shape[axis] > 1 && stride != evaluate(layout.strides[axis], extents)) return false;
  }
  return true;
}

}  // namespace

const Spec& SpecList::operator[](std::size_t index) const {
  return specs_.empty() ? tensors_[index].state().normalized : specs_[index];
}

/// A call's inputs, or its outputs.
struct Fit::Side {
  const Signature& signature;
  bool is_output;
  SpecList given;
  std::span<const Spec> planned;
  std::span<const Layout> layouts;

  std::string name(std::size_t index) const { return is_output ? signature.output(index) : signature.input(index); }
};

Fit::Fit(const Recipe& recipe, SpecList inputs, SpecList outputs)
    : recipe_(recipe), workspace_bytes_(recipe.workspace_bytes) {
  const compiler::Dynamics& dynamics = recipe.dynamics;
  const std::array<Side, 2> sides = {{{recipe.signature, false, inputs, recipe.inputs, dynamics.inputs},
                                      {recipe.signature, true, outputs, recipe.outputs, dynamics.outputs}}};
  extents_.assign(dynamics.parameters.size(), unknown);
  for (const Side& side : sides) {
    if (side.given.size() > side.planned.size() || (side.given.size() < side.planned.size() && !side.is_output)) {
      fail(ErrorKind::shape, "the plan takes {}, but got {}",
           counted(side.planned.size(), side.is_output ? "output" : "input"), side.given.size());
    }
    learn_extents(side);
  }
  for (const Side& side : sides) {
    for (std::size_t index = 0; index < side.given.size(); ++index) check_spec(side, index);
  }
  if (extents_.empty()) return;

  is_idle_ = std::ranges::all_of(dynamics.outputs, [&](const Layout& layout) {
    return std::ranges::any_of(layout.shape, [&](const ir::Extent& extent) { return evaluate(extent, extents_) == 0; });
  });
  for (const compiler::DynamicCut& cut : dynamics.cuts) extents_[cut.slice] = extents_[cut.whole];
  check_extents();
  workspace_bytes_ = 0;
  if (is_idle_) return;
  compiler::choose_slices(dynamics, extents_, recipe.memory_limit);
  check_grids();
  lay_out_slots();
}

std::vector<Spec> Fit::outputs() const { return specs_at(recipe_.outputs, recipe_.dynamics.outputs, extents_); }

void Fit::learn_extents(const Side& side) {
  for (std::size_t index = 0; index < std::min(side.given.size(), side.layouts.size()); ++index) {
    const Shape& shape = side.given[index].shape;
    const std::vector<ir::Extent>& planned = side.layouts[index].shape;
    for (std::size_t axis = 0; axis < std::min(shape.size(), planned.size()); ++axis) {
      if (planned[axis].is_static()) continue;
      std::int64_t& value = extents_[parameter_in(planned[axis])];
      if (value == unknown) value = shape[axis] - constant_in(planned[axis]);
    }
  }
}

void Fit::check_extents() const {
  for (std::size_t number = 0; number < extents_.size(); ++number) {
    const ir::Parameter& parameter = recipe_.dynamics.parameters[number];
    const std::int64_t value = extents_[number];
    if (value == unknown) {
      fail(ErrorKind::argument, "the inputs do not give the extent of {}", describe_parameter(recipe_, number));
    }
    if (value % parameter.multiple != 0) {
      fail(ErrorKind::shape, "the extent of {} is {}, but the plan is for multiples of {}",
           describe_parameter(recipe_, number), value, parameter.multiple);
    }
    if (value < parameter.least && !is_idle_) {
      fail(ErrorKind::shape, "the extent of {} is {}, but a plan in which it is dynamic needs at least {}",
           describe_parameter(recipe_, number), value, parameter.least);
    }
  }
}

void Fit::check_spec(const Side& side, std::size_t index) const {
  const Spec& given = side.given[index];
  const Spec& planned = side.planned[index];
  const Layout* layout = side.layouts.empty() ? nullptr : &side.layouts[index];
  const auto refuse = [&](ErrorKind kind, std::string_view difference) {
    if (side.is_output) ir::validate_writable(given, side.name(index));
    std::string wanted = to_string(planned);
    for (std::size_t axis = 0; layout != nullptr && axis < std::min(given.shape.size(), layout->shape.size()); ++axis) {
      const ir::Extent& extent = layout->shape[axis];
      if (extent.is_static() || evaluate(extent, extents_) == given.shape[axis]) continue;
      wanted += fmt::format(", and {} makes its axis {} {}", describe_parameter(recipe_, parameter_in(extent)), axis,
                            evaluate(extent, extents_));
    }
    fail(kind, "{} does not fit the plan in its {}: it is {}, but the plan is for {}", side.name(index), difference,
         to_string(given), wanted);
  };
  if (given.dtype != planned.dtype) refuse(ErrorKind::type, "type");
  if (layout ? !has_shape(given, *layout, extents_) : given.shape != planned.shape) refuse(ErrorKind::shape, "shape");
  if (layout ? !has_strides(given, *layout, extents_) : given.strides != planned.strides) {
    refuse(ErrorKind::argument, "strides");
  }
  if (given.alignment < planned.alignment) refuse(ErrorKind::argument, "alignment");
  if (planned.nonzeros && given.nonzeros != planned.nonzeros) {
    fail(ErrorKind::argument, "{} is a constant of the plan, but {}", side.name(index),
         given.nonzeros ? "it was given other values" : "it was given an ordinary tensor: use ricci::constant");
  }

  // A dynamic axis may have outgrown a fixed stride.
  if (layout && side.is_output && !ir::is_writable(given)) ir::validate_writable(given, side.name(index));
}

void Fit::check_grids() const {
  for (const Launch& launch : recipe_.launches) {
    const std::int64_t blocks = count_blocks(launch.geometry, extents_, 1);
    if (blocks > INT32_MAX) fail(ErrorKind::limit, "a kernel would need {} blocks, but the limit is 2^31 - 1", blocks);
    for (const codegen::TensorMap& map : launch.tensor_maps) {
      const auto is_allowed = [&](const ir::Size& extent, const ir::Size& stride) {
        return codegen::TensorMap::allows(evaluate(extent, extents_), evaluate(stride, extents_));
      };
      if (std::ranges::equal(map.dynamic_extents, map.dynamic_strides, is_allowed)) continue;
      fail(ErrorKind::limit,
           "a kernel loads by TMA, whose limits are 2^31 - 1 for an extent and 2^40 bytes for a stride");
    }
  }
}

void Fit::lay_out_slots() {
  slot_offsets_.reserve(recipe_.dynamics.slots.size());
  ir::Size end = 0;
  for (const auto& [typical_offset, tenants] : recipe_.dynamics.slots) {
    std::int64_t bytes = 0;
    for (const ir::Size& tenant : tenants) bytes = std::max(bytes, evaluate(tenant, extents_));
    slot_offsets_.push_back(end.value);
    end = end + round_up(bytes, compiler::workspace_alignment);
  }
  if (end.value > recipe_.memory_limit) {
    fail(ErrorKind::memory, "at these extents the plan needs {} bytes of workspace, but its memory limit is {}",
         end.value, recipe_.memory_limit);
  }
  workspace_bytes_ = end.value;
}

std::vector<Spec> specs_at(std::vector<Spec> specs, std::span<const Layout> layouts, Extents extents) {
  const auto value_of = [&](const ir::Size& size) { return evaluate(size, extents); };
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    Spec& spec = specs[index];
    spec.dynamic.clear();
    spec.strides.resize(spec.shape.size());
    std::ranges::transform(layouts[index].shape, spec.shape.begin(), value_of);
    std::ranges::transform(layouts[index].strides, spec.strides.begin(), value_of);
    ir::validate(spec, "the result");
    spec = ir::normalize(std::move(spec));
  }
  return specs;
}

std::string describe_parameter(const Recipe& recipe, std::size_t parameter) {
  const auto has_it = [&](const ir::Extent& extent) {
    return !extent.is_static() && parameter_in(extent) == parameter;
  };
  for (const bool is_output : {false, true}) {
    const std::vector<Layout>& layouts = is_output ? recipe.dynamics.outputs : recipe.dynamics.inputs;
    for (std::size_t index = 0; index < layouts.size(); ++index) {
      const auto axis = std::ranges::find_if(layouts[index].shape, has_it);
      if (axis == layouts[index].shape.end()) continue;
      return fmt::format("axis {} of {}", axis - layouts[index].shape.begin(),
                         is_output ? recipe.signature.output(index) : recipe.signature.input(index));
    }
  }
  return "no axis";
}

}  // namespace ricci::runtime
