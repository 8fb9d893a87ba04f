#include "ricci/plan.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/ir/layout.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/state.hpp"

namespace ricci {
namespace {

double total(const runtime::Recipe& recipe, double runtime::StepReport::* figure) {
  const std::vector<double> runs = count_step_runs(recipe);
  return std::transform_reduce(runs.begin(), runs.end(), recipe.steps.begin(), 0.0, std::plus(),
                               [&](double count, const runtime::StepReport& step) { return count * step.*figure; });
}

runtime::Fit fit_of(const runtime::Recipe& recipe, std::vector<Spec> inputs) {
  for (Spec& spec : inputs) {
    ir::validate(spec, "an input");
    spec = ir::normalize(std::move(spec));
  }
  return {recipe, inputs, {}};
}

}  // namespace

Plan runtime::make_plan(Recipe recipe) {
  const auto shared = std::make_shared<const Recipe>(std::move(recipe));
  Plan::State state{.recipe = shared,
                    .inputs = shared->inputs,
                    .outputs = shared->outputs,
                    .workspace_bytes = static_cast<std::size_t>(shared->workspace_bytes),
                    .runner = backend_for(shared->target).make_runner(shared)};
  for (const Launch& launch : shared->launches) {
    state.kernels.emplace_back(std::make_shared<const Kernel::State>(Kernel::State{shared, &launch}));
  }
  const Signature& signature = shared->signature;
  state.names = signature.inputs;
  for (const std::string& name : signature.outputs) {
    if (std::ranges::count(signature.inputs, name) == 0) state.names.push_back(name);
  }
  for (const compiler::ScalarSpec& scalar : signature.scalars) {
    state.scalar_names.push_back(scalar.name);
    state.names.push_back(scalar.name);
  }
  return Plan(std::make_shared<const Plan::State>(std::move(state)));
}

const std::vector<Spec>& Plan::inputs() const { return state_->inputs; }
const std::vector<Spec>& Plan::outputs() const { return state_->outputs; }
const std::vector<std::string>& Plan::input_names() const { return state_->recipe->signature.inputs; }
const std::vector<std::string>& Plan::output_names() const { return state_->recipe->signature.outputs; }
const std::vector<std::string>& Plan::scalar_names() const { return state_->scalar_names; }
const std::string& Plan::target() const { return state_->recipe->target; }
const Order& Plan::order() const { return state_->recipe->order; }
const std::vector<Kernel>& Plan::kernels() const { return state_->kernels; }
std::size_t Plan::workspace_bytes() const { return state_->workspace_bytes; }

std::vector<Spec> Plan::outputs_for(const std::vector<Spec>& inputs) const {
  return fit_of(*state_->recipe, inputs).outputs();
}

std::size_t Plan::workspace_bytes_for(const std::vector<Spec>& inputs) const {
  return fit_of(*state_->recipe, inputs).workspace_bytes();
}

double Plan::flops() const { return total(*state_->recipe, &runtime::StepReport::flops); }
double Plan::bytes() const { return total(*state_->recipe, &runtime::StepReport::bytes); }

}  // namespace ricci
