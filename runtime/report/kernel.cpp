#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "ricci/plan.hpp"
#include "runtime/cache/identity.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/cuda/disassemble.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/standalone.hpp"
#include "runtime/plan/state.hpp"

namespace ricci {

const std::string& Kernel::name() const { return state_->launch->name; }
const std::string& Kernel::family() const { return state_->launch->family; }
const std::string& Kernel::source() const { return state_->recipe->sources[state_->launch->binary]; }

std::string Kernel::code(CodeStage stage) const {
  const runtime::Recipe& recipe = *state_->recipe;
  const bool for_cpu = recipe.target == runtime::cpu_target;
  const bool is_for_both = stage == CodeStage::ir || stage == CodeStage::source;
  if (!is_for_both && for_cpu != (stage == CodeStage::llvm || stage == CodeStage::assembly)) {
    fail(ErrorKind::argument, "a kernel for {} has no such stage: its stages are ir, source, {}", recipe.target,
         for_cpu ? "llvm and asm; the others need a GPU target" : "cuda, ptx, cubin and sass");
  }
  if ((stage == CodeStage::cuda || stage == CodeStage::ptx) &&
      recipe.kernel_library != runtime::kernel_library_identity()) {
    fail(ErrorKind::argument, "this plan was precompiled with another kernel library, which that stage would need");
  }
  switch (stage) {
    case CodeStage::ir:
      return recipe.steps[state_->launch->step].ir;
    case CodeStage::source:
    case CodeStage::llvm:
      return source();
    case CodeStage::cuda:
      return runtime::standalone_source(recipe, *state_->launch);
    case CodeStage::ptx:
      return on_worker([&] { return cuda::compile_ptx(source(), recipe.target); });
    case CodeStage::cubin:
      return recipe.binaries[state_->launch->binary].code;
    case CodeStage::sass:
      return runtime::disassemble(code(CodeStage::cubin));
    case CodeStage::assembly:
      return on_worker([&] { return cpu::load_module().assembly(source()); });
  }
  fail(ErrorKind::argument, "unknown code stage {}", static_cast<int>(stage));
}

}  // namespace ricci
