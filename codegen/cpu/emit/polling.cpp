#include "codegen/cpu/emit/polling.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <algorithm>
#include <ranges>

#include "codegen/cpu/llvm/symbols.hpp"

namespace ricci::cpu {
namespace {

/// A step works out each node at most once for each element of a tile.
constexpr std::int64_t nodes_between_polls = 1 << 15;

}  // namespace

bool needs_polling(const Graph& graph, const Schedule& schedule) {
  const auto axes = std::views::iota(ir::AxisId{0}, static_cast<ir::AxisId>(graph.kernel.axes.size()));
  return schedule.tile.cycles > most_unpolled_cycles * static_cast<double>(schedule.tasks) ||
         std::ranges::any_of(axes, [&](ir::AxisId axis) { return is_unbounded(graph, axis); });
}

void poll(Builder& builder) {
  const llvm::FunctionCallee callee =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(interrupt_symbol, builder.getInt1Ty());
  llvm::CallInst* answer = builder.CreateCall(callee);
  answer->setDoesNotThrow();
  seldom(builder, answer, [&] { builder.CreateRetVoid(); });
}

Poller::Poller(Builder& builder, const Graph& graph, const Schedule& schedule)
    : builder_(builder), period_(nodes_between_polls / std::ssize(graph.nodes)) {
  if (!needs_polling(graph, schedule)) return;
  steps_left_ = builder.CreateAlloca(builder.getInt64Ty(), nullptr, "steps_left");
  builder.CreateStore(builder.getInt64(period_), steps_left_);
}

void Poller::count(const Range& steps) const {
  if (steps_left_ == nullptr) return;
  llvm::Value* length =
      steps.end != nullptr ? builder_.CreateSub(steps.end, steps.begin) : builder_.getInt64(steps.most);
  llvm::Value* before = builder_.CreateLoad(builder_.getInt64Ty(), steps_left_);
  llvm::Value* left = builder_.CreateSub(before, length);
  builder_.CreateStore(left, steps_left_);
  seldom(builder_, builder_.CreateIsNeg(left), [&] {
    poll(builder_);
    builder_.CreateStore(builder_.getInt64(period_), steps_left_);
  });
}

void Poller::finish() const {
  if (steps_left_ == nullptr) return;
  llvm::DominatorTree dominators(*steps_left_->getFunction());
  llvm::PromoteMemToReg({steps_left_}, dominators);
}

}  // namespace ricci::cpu
