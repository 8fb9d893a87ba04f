#include "tests/reference/reference.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "compiler/frontend/build_program.hpp"
#include "compiler/frontend/syntax/einsum.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/overloaded.hpp"
#include "reference/functions.hpp"

namespace ricci::reference {
namespace {

/// `loaded` has the element that each of the definition's loads reads.
Wide evaluate(const ir::Scalar& scalar, std::span<const Wide> loaded) {
  return std::visit(Overloaded{[](const ir::Constant& constant) {
                                 return std::visit([](auto number) { return Wide(number); }, constant.value);
                               },
                               [&](const ir::Loaded& leaf) { return loaded[leaf.load]; },
                               [](const auto&) -> Wide { fail(ErrorKind::internal, "an einsum has only plain loads"); },
                               [&](const ir::Call& call) {
                                 const Wide first = evaluate(call.arguments[0], loaded);
                                 if (call.function == ir::Function::cast) {
                                   return convert(first, call.arguments[0].type, scalar.type);
                                 }
                                 return value_of(call.function, scalar.type,
                                                 std::array{first, evaluate(call.arguments[1], loaded)});
                               }},
                    scalar.node);
}

long double magnitude(Wide value) { return value.imag() == 0 ? std::abs(value.real()) : std::sqrt(std::norm(value)); }

/// A float result stays wide. Any other is what the cast makes of the value as the device would hold it.
Wide stored(Wide value, DType from, DType to) {
  return ir::class_of(to) >= ir::TypeClass::floating ? value : convert(convert(value, from, from), from, to);
}

Result run(const ir::Program& program, const ir::Definition& definition, std::span<const Operand> operands) {
  const DType type = definition.body.type;
  const ir::Tensor& output = program.tensors[definition.result];
  Result result{{output.type, spec_of(output).shape}};
  const auto count = static_cast<std::size_t>(ir::element_count(result.spec.shape));
  result.values.assign(count, evaluate(ir::identity(combiner_of(definition.reduction), type), {}));
  result.magnitudes.assign(count, 0);

  Shape extents;
  for (const ir::Axis& axis : definition.axes) extents.push_back(axis.extent.value);
  for (const ir::AxisId axis : reduced_axes(definition)) result.terms *= extents[axis];
  std::vector<ir::Affine> offsets;
  offsets.reserve(definition.loads.size());
  for (const ir::Load& access : definition.loads) offsets.push_back(offset_of(program, definition.axes.size(), access));

  std::vector<Wide> loaded(offsets.size());
  std::int64_t visited = 0;
  for_each_position(extents, [&](const Shape& position) {
    for (std::size_t index = 0; index < loaded.size(); ++index) {
      const ir::Tensor& tensor = program.tensors[definition.loads[index].tensor];
      const ir::Affine& offset = offsets[index];
      loaded[index] =
          load(tensor.type, operands[tensor.position].data,
               std::inner_product(position.begin(), position.end(), offset.coefficients.begin(), offset.constant));
    }
    const Wide term = evaluate(definition.body, loaded);
    const auto element = static_cast<std::size_t>(visited++ / result.terms);
    result.values[element] =
        value_of(combiner_of(definition.reduction), type, std::array{result.values[element], term});
    result.magnitudes[element] += magnitude(term);
  });
  for (Wide& value : result.values) value = stored(value, type, output.type);
  return result;
}

}  // namespace

Result evaluate(Expression expression, std::span<const Operand> operands, std::optional<DType> dtype,
                std::optional<DType> output_dtype) {
  compiler::Request request{.dtype = dtype};
  for (const Operand& operand : operands) request.inputs.push_back(operand.spec);
  ir::Program program = compiler::build_program(expression, request);
  if (output_dtype) {
    request.outputs = {Spec{*output_dtype, spec_of(program.tensors.back()).shape}};
    program = compiler::build_program(expression, request);
  }
  return run(program, program.definitions.front(), operands);
}

}  // namespace ricci::reference
