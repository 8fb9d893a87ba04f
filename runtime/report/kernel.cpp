#include "ricci/plan.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/state.hpp"

namespace ricci {

const std::string& Kernel::name() const { return state_->launch->name; }
const std::string& Kernel::family() const { return state_->launch->family; }
const std::string& Kernel::source() const { return state_->recipe->sources[state_->launch->binary]; }

std::string Kernel::code(CodeStage stage) const {
  const runtime::Recipe& recipe = *state_->recipe;
  if (stage == CodeStage::ir) return recipe.steps[state_->launch->step].ir;
  if (stage == CodeStage::source) return source();
  return runtime::backend_for(recipe.target).code(recipe, *state_->launch, stage);
}

}  // namespace ricci
