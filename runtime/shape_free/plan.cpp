#include "runtime/shape_free/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/shape_free/schedule.hpp"
#include "compiler/support/float_mode.hpp"
#include "runtime/base/log.hpp"
#include "runtime/base/per_thread.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/shape_free/known_einsums.hpp"

namespace ricci::runtime {
namespace {

/// The paces miss some of what exact extents gain: in fused steps, in launches, and on the host.
constexpr double least_lost_share = 0.25;

bool is_served(DType type) { return std::ranges::count(shape_free::types, type) > 0; }

/// What the operands are converted to, if the kernels have all the types and no conversion is a mistake.
std::optional<DType> served_type(const Problem& problem) {
  std::optional<DType> type = problem.dtype;
  for (const Spec& input : problem.inputs) {
    if (!is_served(input.dtype)) return std::nullopt;
    if (!problem.dtype)
      type = type.value_or(input.dtype) == input.dtype ? input.dtype : ir::promote(std::array{*type, input.dtype});
    if (!is_served(*type) || !ir::can_cast(input.dtype, *type)) return std::nullopt;
  }
  return type;
}

std::optional<Spec> served_output(const Problem& problem, DType type, std::span<const std::int64_t> shape) {
  if (problem.outputs.empty()) {
    double elements = 1;
    for (const std::int64_t extent : shape) elements *= static_cast<double>(std::max<std::int64_t>(extent, 1));
    if (shape.size() > max_rank || elements >= static_cast<double>(ir::max_elements)) return std::nullopt;
    return Spec{type, {shape.begin(), shape.end()}};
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

Runner runner_of(const KernelLibrary& library, std::vector<shape_free::Launch> launches) {
  return [&library, launches = std::move(launches)](const Call& whole) {
    for (const shape_free::Launch& launch : launches) {
      ShippedWords words;
      std::ranges::transform(launch.buffers, std::ranges::copy(launch.parameters, words.begin()).out,
                             [&](const compiler::Location& location) { return address_of(location, whole); });
      Call call = whole;
      call.extents = words;
      call.folds = launch.folds;
      if (launch.is_serial) call.threads = 1;
      library.runner(launch.form)(call);
    }
  };
}

void log_launches(const shape_free::Schedule& schedule, const KernelLibrary& library) {
  std::string text = fmt::format("shape-free kernels, predicted {:.1f} us:", schedule.seconds * 1e6);
  for (const shape_free::Launch& launch : schedule.launches) {
    const shape_free::Form& form = library.catalog().forms[launch.form];
    text += fmt::format("\n  {}, on", to_string(form));
    for (std::size_t axis = 0; axis < form.rank; ++axis)
      text += fmt::format(" {}", launch.parameters[shape_free::extent_parameter(axis)]);
  }
  log(text);
}

}  // namespace

std::optional<StandIn> plan_shape_free(const Problem& problem) {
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

  const auto recipe = std::make_shared<Recipe>();
  recipe->target = problem.target;
  recipe->inputs.assign(problem.inputs.begin(), problem.inputs.end());
  recipe->outputs.push_back(std::move(*output));
  recipe->aliases = problem.aliases;
  recipe->workspace_bytes = schedule->workspace_bytes;

  const auto steps = static_cast<double>(tree->size());
  const bool is_large = schedule->ideal_seconds > steps * large_step_seconds;
  return StandIn{Plan(std::make_shared<const Plan::State>(
                     Plan::State{.recipe = recipe, .runner = runner_of(*library, std::move(schedule->launches))})),
                 std::max(schedule->seconds - schedule->ideal_seconds, least_lost_share * schedule->seconds),
                 steps * backend_for(problem.target).compile_seconds[is_large ? 1 : 0]};
}

}  // namespace ricci::runtime
