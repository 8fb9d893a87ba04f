#include "runtime/shape_free/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/new_strides.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/float_mode.hpp"
#include "runtime/base/log.hpp"
#include "runtime/base/per_thread.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/workspace.hpp"
#include "runtime/shape_free/known_einsums.hpp"

namespace ricci::runtime {
namespace {

bool is_served(DType type) { return std::ranges::count(shape_free::types, type) > 0; }

/// What the operands are converted to, if the kernels have all the types and no conversion is a mistake.
std::optional<DType> served_type(const Problem& problem) {
  std::optional<DType> type = problem.dtype;
  for (const Spec& input : problem.inputs) {
    if (!is_served(input.dtype) || input.nonzeros) return std::nullopt;
    if (!problem.dtype) {
      type = type.value_or(input.dtype) == input.dtype ? input.dtype : ir::promote(std::array{*type, input.dtype});
    }
    if (!is_served(*type) || !ir::can_cast(input.dtype, *type)) return std::nullopt;
  }
  return type;
}

std::optional<Spec> served_output(const Problem& problem, DType type, std::span<const std::int64_t> shape) {
  if (problem.outputs.empty()) {
    double elements = 1;
    for (const std::int64_t extent : shape) elements *= static_cast<double>(std::max<std::int64_t>(extent, 1));
    if (shape.size() > max_rank || elements >= static_cast<double>(ir::max_elements)) return std::nullopt;
    Spec spec{type, {shape.begin(), shape.end()}};
    if (problem.layout == Layout::row_major) return spec;
    spec.strides =
        ir::new_strides(problem.layout, spec.shape, std::vector<Spec>(problem.inputs.begin(), problem.inputs.end()));
    return ir::normalize(std::move(spec));
  }
  const Spec& given = problem.outputs.front();
  const bool fits = std::ranges::equal(given.shape, shape) && is_served(given.dtype) && ir::can_cast(type, given.dtype);
  return fits && ir::is_writable(given) ? std::optional(given) : std::nullopt;
}

std::int64_t address_of(const compiler::Location& location, const Call& call) {
  using Region = compiler::Location::Region;
  const std::byte* start = call.workspace;
  if (location.region != Region::workspace) {
    start = (location.region == Region::input ? call.inputs : call.outputs)[location.tensor].state().data;
  }
  return reinterpret_cast<std::intptr_t>(start) + location.offset;
}

void check_output(const ShapeFreePlan& plan, std::span<const Tensor> inputs, const Tensor& output) {
  const Tensor::State& given = output.state();
  if (given.normalized != plan.output) Fit({.outputs = {plan.output}}, {}, std::span(&output, 1));
  const auto overlaps = [&](const Tensor& input) { return given.overlaps(input.state()); };
  if (!plan.overlaps_output && std::ranges::any_of(inputs, overlaps)) {
    fail(ErrorKind::argument, "output 0 overlaps an input, but it was to be new");
  }
}

void log_launches(const shape_free::Schedule& schedule, const KernelLibrary& library) {
  std::string text = fmt::format("shape-free kernels, predicted {:.1f} us:", schedule.seconds * 1e6);
  for (const shape_free::Launch& launch : schedule.launches) {
    const shape_free::Form& form = library.catalog().forms[launch.form];
    text += fmt::format("\n  {}, on", to_string(form));
    for (std::size_t axis = 0; axis < form.rank; ++axis) {
      text += fmt::format(" {}", launch.parameters[shape_free::extent_parameter(axis)]);
    }
  }
  log(text);
}

}  // namespace

void ShapeFreePlan::run(std::span<const Tensor> inputs, const Tensor& given, const RunOptions& options) const {
  const std::span outputs(&given, 1);
  check_threads(options.threads);
  check_output(*this, inputs, given);
  const Device device = check_tensors({}, inputs, outputs).value();
  const DefaultFloatMode mode;
  const Workspace workspace(schedule.workspace_bytes, device, options);
  check_workspace(workspace.data(), schedule.workspace_bytes, inputs, outputs);

  const Call call{device, options.stream, inputs, outputs, {}, workspace.data()};
  for (const shape_free::Launch& launch : schedule.launches) {
    library->start(launch, call, options.threads,
                   [&](const compiler::Location& location) { return address_of(location, call); });
  }
}

std::optional<ShapeFreePlan> plan_shape_free(const Problem& problem) {
  const std::optional<DType> type = problem.signature.has_names() ? std::nullopt : served_type(problem);
  if (!type || (problem.order != nullptr && !problem.order->slices.empty())) return std::nullopt;
  auto& known = per_thread<KnownEinsums>();
  const KernelLibrary* library = known.library_for(problem.target);
  if (library == nullptr) return std::nullopt;

  const DefaultFloatMode mode;
  const std::shared_ptr<const shape_free::Labelling> labelling = known.labelling(problem);
  const std::optional<Shape> extents = extents_of(*labelling, problem.inputs);
  std::optional<Spec> output =
      extents ? served_output(problem, *type, std::span(*extents).first(labelling->rank)) : std::nullopt;
  if (!output) return std::nullopt;

  const std::shared_ptr<const order::Tree> tree = known.tree(problem, *labelling, ir::arithmetic_type(*type), *library);
  const shape_free::Einsum einsum{
      *labelling, problem.inputs, *extents, *type, *output, !problem.aliases.empty(), problem.memory_limit};
  std::optional<shape_free::Schedule> schedule = shape_free::schedule(einsum, *tree, library->catalog());
  if (!schedule) return std::nullopt;
  if (log_level() >= LogLevel::plans) log_launches(*schedule, *library);

  return ShapeFreePlan{library, std::move(*schedule), std::move(*output), einsum.overlaps_output};
}

}  // namespace ricci::runtime
