#include "compiler/lowering/lower_to_kernels.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/lowering/choose_layouts.hpp"
#include "compiler/lowering/describe.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::compiler {
namespace {

using ir::Function;
using Kind = ir::Buffer::Kind;
using Region = Location::Region;

Location location_of(const ir::Tensor& tensor, std::int64_t workspace_offset) {
  if (tensor.role == ir::Role::temporary) return {.offset = workspace_offset};
  if (tensor.role == ir::Role::scalar) return {Region::scalar, tensor.position};
  if (tensor.role == ir::Role::extent) return {Region::extent, tensor.position};
  return {tensor.role == ir::Role::input ? Region::input : Region::output, tensor.position};
}

bool reports_faults(const ir::Group& group) {
  return std::ranges::any_of(group.reductions, ir::can_fault, &ir::Reduce::body) ||
         std::ranges::any_of(group.stores, ir::can_fault, &ir::Group::Store::value);
}

/// The buffer of this kind at this location, which is added if the step has none from `first` on.
std::size_t add_buffer(Step& step, const Location& location, const ir::Buffer& buffer, std::size_t first = 0) {
  for (std::size_t index = first; index < step.buffers.size(); ++index) {
    if (step.buffers[index] == location && step.kernel.buffers[index].kind == buffer.kind) return index;
  }
  step.buffers.push_back(location);
  step.kernel.buffers.push_back(buffer);
  step.buffer_names.emplace_back();
  return step.buffers.size() - 1;
}

ir::Access make_access(std::size_t buffer, const ir::Tensor& tensor, const ir::Load& load, std::size_t axes) {
  ensure(tensor.strides.size() == load.subscripts.size(), "a tensor has a layout before it is addressed");
  std::vector<ir::Size> strides(axes, 0);
  ir::Size start = 0;
  for (std::size_t place = 0; place < load.subscripts.size(); ++place) {
    const ir::Size& stride = tensor.strides[place];
    for (const auto& [axis, coefficient] : load.subscripts[place].terms) {
      strides[axis] = strides[axis] + stride * coefficient;
    }
    start = start + stride * load.subscripts[place].constant;
  }
  return ir::make_access(buffer, strides, start);
}

ir::Scalar read_parameter(Step& step, std::size_t parameter) {
  std::vector<ir::Access>& loads = step.kernel.loads;
  const ir::Access access{add_buffer(step, {Region::extent, parameter}, {.type = DType::i64, .kind = Kind::value}),
                          {std::vector<std::int64_t>(step.kernel.axes.size())}};
  const auto index = static_cast<std::size_t>(std::ranges::find(loads, access) - loads.begin());
  if (index == loads.size()) loads.push_back(access);
  return {DType::i64, ir::Loaded{index}};
}

/// The expression with one shift of the offset in each guarded load, in place of a shift of each subscript.
ir::Scalar with_flat_shifts(Step& step, const ir::Program& program, const ir::Group& group, ir::Scalar scalar) {
  return transform(std::move(scalar), [&](ir::Scalar node) {
    auto* guarded = std::get_if<ir::GuardedLoad>(&node.node);
    if (guarded == nullptr) return node;
    const std::vector<ir::Size>& strides = program.tensors[group.loads[guarded->load].tensor].strides;
    const ir::Scalar zero = ir::constant(0, DType::i64);
    ir::Scalar total = zero;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      ir::Scalar shift = std::move(guarded->arguments[1 + axis]);
      if (shift == zero) continue;
      if (strides[axis] != 1) {
        const auto read = [&](std::size_t parameter) { return read_parameter(step, parameter); };
        shift = ir::call(Function::multiply, {shift, value_of(strides[axis], read)});
      }
      total = total == zero ? std::move(shift) : ir::call(Function::add, {total, shift});
    }
    guarded->arguments.resize(1);
    guarded->arguments.push_back(std::move(total));
    return node;
  });
}

/// Whether a store replaces the very element that a load reads. Any other load of that memory meets no stored element.
bool replaces(const ir::Program& program, const ir::Load& stored, const ir::Load& load,
              std::span<const Overlap> overlaps) {
  const ir::Tensor& written = program.tensors[stored.tensor];
  const ir::Tensor& read = program.tensors[load.tensor];
  const auto joins = [&](const Overlap& overlap) {
    return written.role == ir::Role::output && read.role == ir::Role::input && overlap.output == written.position &&
           overlap.input == read.position;
  };
  return stored.subscripts == load.subscripts && (stored.tensor == load.tensor || std::ranges::any_of(overlaps, joins));
}

Step lower(const ir::Program& program, const ir::Group& group, const Workspace& workspace,
           std::span<const Overlap> overlaps) {
  Step step{.description = describe(program, group),
            .elided = elided_copies(program, group),
            .statements = statements_of(program, group)};
  if (!has_countable_positions(group)) {
    fail(ErrorKind::limit, "the step {} is past the limit of 2^62 terms", step.description);
  }

  const auto access = [&](const ir::Load& load, bool is_in_place, std::size_t first_buffer) {
    const ir::Tensor& tensor = program.tensors[load.tensor];
    const Kind kind = is_taken_by_value(tensor.role) ? Kind::value : is_in_place ? Kind::in_place : Kind::memory;
    const Location location = location_of(tensor, workspace.offsets[load.tensor]);
    const std::size_t buffer = add_buffer(step, location, {tensor.type, tensor.alignment, kind}, first_buffer);
    step.buffer_names[buffer] = tensor.name;
    return make_access(buffer, tensor, load, group.axes.size());
  };
  ir::Kernel& kernel = step.kernel;
  for (const ir::Axis& axis : group.axes) {
    kernel.axes.push_back(axis.extent);
    step.axis_names.push_back(axis.name);
  }
  for (const ir::Load& load : group.loads) {
    const auto replaces_it = [&](const ir::Group::Store& store) {
      return replaces(program, store.element, load, overlaps);
    };
    kernel.loads.push_back(access(load, std::ranges::any_of(group.stores, replaces_it), 0));
  }
  if (reports_faults(group)) add_buffer(step, {Region::fault}, {DType::u32, size_of(DType::u32), Kind::fault});
  for (const ir::Reduce& reduction : group.reductions) {
    kernel.reductions.push_back({reduction.axes, reduction.combiner,
                                 with_flat_shifts(step, program, group, reduction.body), reduction.numerics});
  }
  for (const ir::Group::Store& store : group.stores) {
    kernel.stores.push_back({.value = with_flat_shifts(step, program, group, store.value)});
  }
  const std::size_t buffers_read = step.buffers.size();
  for (std::size_t store = 0; store < group.stores.size(); ++store) {
    const ir::Load& stored = group.stores[store].element;
    const auto is_replaced = [&](const ir::Load& load) { return replaces(program, stored, load, overlaps); };
    kernel.stores[store].access = access(stored, std::ranges::any_of(group.loads, is_replaced), buffers_read);
  }
  kernel = canonicalize(std::move(kernel), step.axis_names);
  verify(kernel);
  return step;
}

}  // namespace

Dynamics dynamics_of(const ir::Program& program, const Workspace& workspace) {
  if (program.parameters.empty()) return {};
  Dynamics dynamics{.parameters = program.parameters, .slots = workspace.slots};
  for (const ir::Tensor& tensor : program.tensors) {
    if (tensor.role == ir::Role::input) dynamics.inputs.push_back({tensor.shape, tensor.strides});
    if (tensor.role == ir::Role::output) dynamics.outputs.push_back({tensor.shape, tensor.strides});
  }
  return dynamics;
}

std::vector<Spec> output_specs(const ir::Program& program) {
  std::vector<Spec> specs;
  for (const ir::Tensor& tensor : program.tensors) {
    if (tensor.role != ir::Role::output) continue;
    specs.resize(std::max(specs.size(), tensor.position + 1));
    specs[tensor.position] = ir::normalize(spec_of(tensor));
  }
  return specs;
}

std::vector<Step> lower_to_kernels(const ir::GroupedProgram& grouped, const Workspace& workspace,
                                   std::span<const Overlap> overlaps) {
  std::vector<Step> steps;
  steps.reserve(grouped.groups.size());
  for (const ir::Group& group : grouped.groups) steps.push_back(lower(grouped.program, group, workspace, overlaps));
  return steps;
}

ir::Kernel draft_kernel(const ir::Program& program, ir::Group group) {
  ir::Program own;
  Workspace workspace;
  std::map<ir::TensorId, ir::TensorId> numbers;
  const auto renumber = [&](ir::Load& access) {
    const auto [entry, is_new] = numbers.try_emplace(access.tensor, numbers.size());
    if (is_new) {
      own.tensors.push_back(program.tensors[access.tensor]);
      workspace.offsets.push_back(std::ssize(numbers));  // Only tells the temporaries apart.
    }
    access.tensor = entry->second;
  };
  std::ranges::for_each(group.loads, renumber);
  for (ir::Group::Store& store : group.stores) renumber(store.element);
  group.members.clear();
  const ir::GroupedProgram alone = choose_layouts({std::move(own), {std::move(group)}});
  return lower(alone.program, alone.groups.front(), workspace, {}).kernel;
}

}  // namespace ricci::compiler
