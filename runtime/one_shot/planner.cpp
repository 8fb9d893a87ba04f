#include "runtime/one_shot/planner.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"
#include "runtime/base/log.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/compile/precompiled.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/one_shot/any_extents.hpp"
#include "runtime/one_shot/setting.hpp"
#include "runtime/one_shot/size_classes.hpp"
#include "runtime/one_shot/stakes.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/problem/problem.hpp"
#include "runtime/shape_free/plan.hpp"

namespace ricci::runtime {
namespace {

/// Whether a manifest could ask for the plan of a problem's class, as far as the shortest search tells.
bool class_has_plan(const Problem& exact) try {
  std::vector<Spec> specs;
  Problem problem = class_of(exact, specs, to_size_class);
  problem.search = {.steps = 0};
  make_draft(problem);
  return true;
} catch (const Error& error) {
  if (!is_refusal(error)) throw;
  return false;
}

void log_call(const Problem& problem, const auto& describe) {
  if (log_level() >= LogLevel::events) log(fmt::format("{}: {}", describe(), manifest_entry(problem)));
}

std::string describe_stand_in(const Planned& planned) {
  const char* kind = planned.shape_free() != nullptr ? "shape-free kernels" : "a dynamic plan";
  if (planned.calls == Planned::for_good) return fmt::format("running on {}, since specialize is never", kind);
  return fmt::format("running on {} for {}, which would not repay compiling", kind, counted(planned.calls, "call"));
}

/// The paces of shape-free kernels miss some of what exact extents gain: in fused steps, in launches, and on the host.
Stakes stakes_of(const shape_free::Schedule& schedule) {
  constexpr double least_lost_share = 0.25;
  return {schedule.ideal_seconds,
          std::max(schedule.seconds - schedule.ideal_seconds, least_lost_share * schedule.seconds),
          static_cast<double>(std::max<std::size_t>(schedule.steps, 1))};
}

}  // namespace

Planner::Planner(Expression expression, Signature signature, std::span<const Tensor> inputs,
                 std::span<const Tensor> outputs, const Options& options)
    : inputs_(inputs),
      outputs_(outputs),
      options_(options),
      device_(device_of(signature, inputs, outputs, options)),
      problem_(make_problem(expression, std::move(signature), options, device_)) {
  problem_.inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) problem_.inputs.emplace_back(input.state().normalized);
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const Tensor::State& written = outputs[output].state();
    problem_.outputs.emplace_back(written.normalized);
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      const Tensor::State& read = inputs[input].state();
      if (written.overlaps(read)) {
        problem_.aliases.push_back({output, input, written.is_same_view(read)});
      }
    }
  }
}

bool Planner::is_for_graph() const {
  return calls_of(device_).is_capturing(device_.index(), options_.stream) && !options_.dynamic &&
         specialize_setting(options_) == Specialize::automatic;
}

Planned Planner::first() const {
  const Specialize setting = specialize_setting(options_);
  if ((setting == Specialize::always && !options_.dynamic) || is_precompiled(problem_)) return exact();
  if (options_.dynamic) return for_size_class();

  std::optional<Planned> planned = on_stand_in(setting);
  if (!planned) return exact();
  record(problem_);
  return std::move(*planned);
}

Planned Planner::exact() const {
  const Plan plan = find_plan(problem_);
  return {CompiledPlan{plan, plan.outputs()}, device_};
}

void Planner::prepare_exact() const { prepare_plan(problem_, calls_of(device_).host_threads(options_.threads)); }

Planned Planner::successor(Planned stand_in) const try {
  log_call(problem_,
           [&] { return fmt::format("specialising after {}, since that now pays", counted(stand_in.calls, "call")); });
  return exact();
} catch (const Error& error) {
  if (error.kind() != ErrorKind::device && error.kind() != ErrorKind::memory && error.kind() != ErrorKind::limit) throw;
  log(std::string("not specialising, since ") + error.what());
  stand_in.calls = Planned::for_good;
  return stand_in;
}

std::optional<Planned> Planner::on_stand_in(Specialize setting) const {
  std::optional<Planned> planned;
  if (std::optional<ShapeFreePlan> plan = plan_shape_free(problem_)) {
    const std::uint64_t calls = calls_to_repay(stakes_of(plan->schedule), problem_.target);
    planned = {std::move(*plan), device_, calls};
  } else if (const std::optional<AnyExtents> any = plan_for_any_extents(problem_, setting)) {
    planned = on_dynamic(any->plan, any->calls);
  } else {
    return std::nullopt;
  }

  if (setting == Specialize::never) planned->calls = Planned::for_good;
  if (planned->calls > 0) log_call(problem_, [&] { return describe_stand_in(*planned); });
  return planned;
}

Planned Planner::on_dynamic(const Plan& plan, std::uint64_t calls) const {
  return {CompiledPlan{plan, Fit(*plan.state().recipe, inputs_, outputs_).outputs()}, device_, calls};
}

/// The exact plan serves if the expression or the tensors need static extents, and it reports any mistake. It is also
/// sought if the plan of the class was not precompiled, since a run that needed the exact one has recorded only that.
Planned Planner::for_size_class() const {
  std::exception_ptr class_is_missing;
  try {
    std::vector<Spec> specs;
    return on_dynamic(find_plan(class_of(problem_, specs, to_size_class)));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::not_precompiled) class_is_missing = std::current_exception();
    if (!class_is_missing && !is_refusal(error)) throw;
    log(std::string("planning for exact extents, since ") + error.what());
  }

  try {
    return exact();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_precompiled || !class_is_missing || !class_has_plan(problem_)) throw;
    std::rethrow_exception(class_is_missing);
  }
}

Device device_of(const Signature& signature, std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                 const Options& options) {
  std::optional<Device> device = check_tensors(signature, inputs, outputs);
  if (!device) device = options.device ? *options.device : Device::best();
  if (options.device && options.device != device) {
    fail(ErrorKind::argument, "the options ask for {}, but the tensors are on {}", to_string(*options.device),
         to_string(*device));
  }
  return *device;
}

Tensor new_output(const Spec& spec, Device device, const Options& options) {
  return options.new_output ? options.new_output(spec, device) : allocate(spec, device, options.stream);
}

}  // namespace ricci::runtime
