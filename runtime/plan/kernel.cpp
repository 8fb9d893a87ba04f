#include "compiler/support/fail.hpp"
#include "ricci/plan.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/cuda/backend.hpp"
#include "runtime/plan/disassemble.hpp"
#include "runtime/plan/state.hpp"

namespace ricci {

const std::string& Kernel::name() const { return state_->launch->name; }
const std::string& Kernel::family() const { return state_->launch->family; }
const std::string& Kernel::source() const { return state_->recipe->sources[state_->launch->binary]; }

std::string Kernel::code(CodeStage stage) const {
  const runtime::Recipe& recipe = *state_->recipe;
  const bool for_cpu = recipe.target == runtime::cpu_target;
  if (stage != CodeStage::ir && for_cpu != (stage == CodeStage::llvm || stage == CodeStage::assembly)) {
    fail(ErrorKind::argument, "a kernel for {} has no such stage: its stages are ir, {}", recipe.target,
         for_cpu ? "llvm and asm; the others need a GPU target" : "cuda, ptx, cubin and sass");
  }
  switch (stage) {
    case CodeStage::ir:
      return recipe.steps[state_->launch->step].ir;
    case CodeStage::cuda:
    case CodeStage::llvm:
      return source();
    case CodeStage::ptx:
      return cuda::compile_ptx(source(), recipe.target);
    case CodeStage::cubin:
      return recipe.binaries[state_->launch->binary];
    case CodeStage::sass:
      return runtime::disassemble(code(CodeStage::cubin));
    case CodeStage::assembly:
      return cpu::load_module().assembly(source());
  }
  fail(ErrorKind::argument, "unknown code stage {}", static_cast<int>(stage));
}

}  // namespace ricci
