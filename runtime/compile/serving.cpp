#include "runtime/compile/serving.hpp"

#include <algorithm>

#include "compiler/frontend/build_program.hpp"
#include "compiler/lowering/lower_to_kernels.hpp"
#include "runtime/compile/build.hpp"

namespace ricci::runtime {

std::vector<Spec> all_outputs(const Problem& problem) {
  std::vector<Spec> outputs = compiler::output_specs(compiler::build_program(problem.expression, request_for(problem)));
  std::ranges::copy(problem.outputs, outputs.begin());
  return outputs;
}

bool ignores_outputs(const Problem& problem) try {
  if (!problem.signature.has_names()) return true;
  compiler::Request request = request_for(problem);
  const ir::Program bound = compiler::build_program(problem.expression, request);
  for (std::size_t output = 0; output < request.outputs.size(); ++output) {
    if (std::ranges::count(request.input_names, request.output_names[output]) == 0) request.outputs[output].reset();
  }
  const auto are_equal = [](const ir::Definition& a, const ir::Definition& b) {
    const auto extent = [](const ir::Axis& axis) { return axis.extent.is_static() ? axis.extent.value : -1; };
    return a.body == b.body && std::ranges::equal(a.axes, b.axes, {}, extent, extent);
  };
  return std::ranges::equal(bound.definitions, compiler::build_program(problem.expression, request).definitions,
                            are_equal);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::shape && error.kind() != ErrorKind::type) throw;
  return false;
}

}  // namespace ricci::runtime
