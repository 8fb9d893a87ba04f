#include "compiler/slicing/dynamic_cuts.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::compiler {
namespace {

/// Unlike the workspace, this falls whenever any temporary does.
double sum_of_tenants(const WorkspaceSlots& slots, std::span<const std::int64_t> extents) {
  double sum = 0;
  for (const auto& [offset, tenants] : slots) {
    for (const ir::Size& tenant : tenants) sum += static_cast<double>(evaluate(tenant, extents));
  }
  return sum;
}

}  // namespace

std::vector<DynamicCut> cut_output(ir::Program& einsum) {
  ir::Definition& definition = einsum.definitions.front();
  std::vector<ir::Load> accesses = definition.loads;
  accesses.push_back(destination(definition));

  std::vector<DynamicCut> cuts;
  for (ir::AxisId axis = 0; axis < definition.rank; ++axis) {
    ir::Extent& extent = definition.axes[axis].extent;
    if (extent.is_static()) continue;
    DynamicCut& cut = cuts.emplace_back(DynamicCut{parameter_in(extent), einsum.parameters.size()});
    const ir::Parameter parameter = einsum.parameters[cut.whole];
    einsum.parameters.push_back(parameter);
    extent = einsum.tensors[definition.result].shape[axis] = ir::Extent(cut.slice, parameter);

    for (const ir::Load& access : accesses) {
      ir::Tensor& tensor = einsum.tensors[access.tensor];
      ir::Size& move = cut.moves.emplace_back(0);
      for (std::size_t own = 0; own < access.subscripts.size(); ++own) {
        if (std::ranges::count(access.subscripts[own].terms, axis, &ir::Subscript::Term::axis) > 0) {
          move = move + tensor.strides[own];
        }
      }
      move = move * static_cast<std::int64_t>(size_of(tensor.type));
      tensor.alignment = ir::alignment_after(tensor.alignment, divisor_of(move * parameter.multiple));
    }
  }
  return cuts;
}

std::int64_t bytes_at(const WorkspaceSlots& slots, std::span<const std::int64_t> extents) {
  ir::Size sum = 0;
  for (const auto& [offset, tenants] : slots) {
    std::int64_t bytes = 0;
    for (const ir::Size& tenant : tenants) bytes = std::max(bytes, evaluate(tenant, extents));
    sum = sum + round_up(bytes, workspace_alignment);
  }
  return sum.value;
}

void choose_slices(const Dynamics& dynamics, std::span<std::int64_t> extents, std::int64_t limit) {
  const auto halved = [&](std::size_t slice) {
    return round_up(divide_up(extents[slice], 2), dynamics.parameters[slice].multiple);
  };
  while (!dynamics.cuts.empty() && bytes_at(dynamics.slots, extents) > limit) {
    double least = sum_of_tenants(dynamics.slots, extents);
    const DynamicCut* best = nullptr;
    for (const DynamicCut& cut : dynamics.cuts) {
      const std::int64_t thickness = std::exchange(extents[cut.slice], halved(cut.slice));
      if (const double sum = sum_of_tenants(dynamics.slots, extents); sum < least) {
        std::tie(least, best) = std::pair(sum, &cut);
      }
      extents[cut.slice] = thickness;
    }
    if (best == nullptr) return;
    extents[best->slice] = halved(best->slice);
  }
}

std::int64_t typical_workspace(const Dynamics& dynamics, std::int64_t limit) {
  std::vector<std::int64_t> extents(dynamics.parameters.size());
  std::ranges::transform(dynamics.parameters, extents.begin(), &ir::Parameter::typical);
  choose_slices(dynamics, extents, limit);
  return bytes_at(dynamics.slots, extents);
}

}  // namespace ricci::compiler
