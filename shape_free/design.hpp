// A shape-free kernel before it is generated.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"
#include "compiler/shape_free/form.hpp"
#include "runtime/recipe/shipped.hpp"

namespace ricci::shape_free {

struct AxisDesign {
  /// A character for the left factor, the right one and the result: - for none, 1 for unit, s for linear, f for folded,
  /// v for vectors and b for broadcast. The axis is summed if the result has none. A tensor that the operation lacks is
  /// ignored.
  std::string_view strides;
  std::int64_t typical;  ///< The extent that the kernel is scheduled for.
  std::int64_t multiple = 1;
};

struct Design {
  /// Each tensor need only be aligned to one part of an element.
  Design(Operation operation, DType input, DType output, const std::vector<AxisDesign>& axes, std::size_t lane_axis);

  Form form;  ///< As yet with no tiles and no pace.
  std::vector<std::int64_t> typical;
};

/// An ordinary dynamic kernel, whose parameters are numbered as the form's.
ir::Kernel kernel_of(const Design& design);

/// The axis of the form whose parameter a dynamic extent of that kernel has.
inline std::size_t form_axis_of(const ir::Extent& extent) { return parameter_in(extent) / extent_parameter(1); }

runtime::Recipe recipe_of(const Design& design, const std::string& target, codegen::Routine routine,
                          codegen::Binary binary);

/// Makes a form and its recipe. It is given a number that no other of its shipment has.
using Maker = std::function<std::pair<Form, runtime::Recipe>(std::size_t number)>;

/// Runs them in parallel.
runtime::Shipment make_shipment(std::string target, const Machine& machine, const std::vector<Maker>& makers);

}  // namespace ricci::shape_free
