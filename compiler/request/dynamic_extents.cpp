#include "compiler/request/dynamic_extents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::compiler {

DynamicExtents::DynamicExtents(const Request& request, std::int64_t stand_in) {
  const auto add = [&](const Spec& spec, ir::Role role, std::size_t position) {
    if (spec.dynamic.empty()) return;
    ir::validate(spec, fmt::format("{} {}", role == ir::Role::input ? "input" : "output", position));
    for (const auto& [axis, multiple] : ir::normalize(spec).dynamic) {
      lengths_.emplace(Place(role, position, axis), Length{parents_.size()});
      parents_.push_back(parents_.size());
      declared_.push_back({spec.shape[axis], multiple});
      parameters_.push_back({stand_in});
    }
  };
  for (std::size_t input = 0; input < request.inputs.size(); ++input) {
    add(request.inputs[input], ir::Role::input, input);
  }
  for (std::size_t output = 0; output < request.outputs.size(); ++output) {
    if (request.outputs[output]) add(*request.outputs[output], ir::Role::output, output);
  }
}

ir::Tensor DynamicExtents::tensor_of(const Spec& spec, std::string name, ir::Role role, std::size_t position) const {
  std::vector<ir::Extent> shape(spec.shape.begin(), spec.shape.end());
  for (const DynamicAxis& dynamic : spec.dynamic) {
    const auto [number, shift] = lengths_.at({role, position, dynamic.axis});
    shape[dynamic.axis] = ir::Extent(number, parameters_[number]) + shift;
  }
  return tensor_of(spec, std::move(name), role, position, std::move(shape));
}

ir::Tensor DynamicExtents::tensor_of(const Spec& spec, std::string name, ir::Role role, std::size_t position,
                                     std::vector<ir::Extent> shape) const {
  const Spec normalized = ir::normalize(spec);
  std::vector<ir::Size> strides = ir::strides_at(normalized, shape);
  ir::Tensor tensor{std::move(name),     role, position, spec.dtype, std::move(shape), std::move(strides),
                    normalized.alignment};
  if (spec.nonzeros && role == ir::Role::input) tensor.constant = std::make_shared<const Spec>(normalized);
  if (!spec.dynamic.empty() && parents_.empty()) ir::validate(spec_of(tensor), tensor.name + ", at its typical size,");
  return tensor;
}

bool DynamicExtents::unite(const ir::Extent& first, const ir::Extent& second) {
  if (first.is_static() || second.is_static()) return first == second;
  if (parents_.empty()) return true;
  const auto [earlier, later] = std::minmax({root_of(parameter_in(first)), root_of(parameter_in(second))});
  parents_[later] = earlier;
  return true;
}

bool DynamicExtents::unite(std::span<const ir::Extent> first, std::span<const ir::Extent> second) {
  return std::ranges::equal(first, second,
                            [&](const ir::Extent& one, const ir::Extent& other) { return unite(one, other); });
}

bool DynamicExtents::equate(const ir::Extent& first, const ir::Extent& second) {
  if (first.is_static() || second.is_static() || parents_.empty()) return first == second;
  const std::int64_t gap = constant_in(first) - constant_in(second);
  const std::size_t shifted = root_of(parameter_in(second));
  if (gap == 0) return unite(first, second);
  if (root_of(parameter_in(first)) == shifted) return false;
  for (auto& [place, length] : lengths_) {
    ir::Parameter& declared = declared_[length.parameter];
    if (root_of(length.parameter) == shifted) {
      length.shift += gap;
      declared = {declared.typical == default_typical_extent ? declared.typical : declared.typical - gap};
    }
    declared.least = std::max<std::int64_t>(1, 1 - length.shift);
  }
  unite(first, second);
  throw Shifted();
}

bool DynamicExtents::equate(std::span<const ir::Extent> first, std::span<const ir::Extent> second) {
  return std::ranges::equal(first, second,
                            [&](const ir::Extent& one, const ir::Extent& other) { return equate(one, other); });
}

void DynamicExtents::require(const ir::Extent& extent, std::int64_t least) {
  if (parents_.empty()) return;
  std::int64_t& known = declared_[parameter_in(extent)].least;
  known = std::max(known, least - constant_in(extent));
}

void DynamicExtents::settle() {
  std::vector<std::size_t> renumbered(parents_.size());
  parameters_.clear();
  for (std::size_t number = 0; number < parents_.size(); ++number) {
    const ir::Parameter& own = declared_[number];
    renumbered[number] = root_of(number) == number ? parameters_.size() : renumbered[root_of(number)];
    if (root_of(number) == number) parameters_.push_back(own);
    ir::Parameter& shared = parameters_[renumbered[number]];
    if (shared.typical == default_typical_extent) shared.typical = own.typical;
    shared.multiple = std::max(shared.multiple, own.multiple);
    shared.least = std::max(shared.least, own.least);
  }
  for (auto& [typical, multiple, least] : parameters_) {
    typical = round_up(std::max({typical, least + 1, 2 * multiple}), multiple);
  }
  for (auto& [place, length] : lengths_) length.parameter = renumbered[length.parameter];
  parents_.clear();
}

std::size_t DynamicExtents::root_of(std::size_t parameter) {
  while (parents_[parameter] != parameter) parameter = parents_[parameter] = parents_[parents_[parameter]];
  return parameter;
}

}  // namespace ricci::compiler
