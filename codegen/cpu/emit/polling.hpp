// How a kernel that may run for long learns that its call was interrupted.
#pragma once

#include <llvm/IR/Instructions.h>

#include <cstdint>

#include "codegen/cpu/llvm/control.hpp"
#include "codegen/cpu/llvm/value.hpp"
#include "codegen/cpu/nest/schedule.hpp"

namespace ricci::cpu {

/// The runtime asks between tasks. That is often enough for a task of this length, even if it is far slower than its
/// estimate.
inline constexpr double most_unpolled_cycles = 3e6;

/// Whether one task of a loop nest may take longer than that.
bool needs_polling(const Graph& graph, const Schedule& schedule);

/// Has the function return here if the call was interrupted.
void poll(Builder& builder);

/// Counts a loop nest's steps, and polls after every so many. It emits nothing for a nest that needs no polling.
class Poller {
 public:
  /// The builder stands at the start of the function.
  Poller(Builder& builder, const Graph& graph, const Schedule& schedule);

  /// One step for each index, or else just one.
  void count(const Range& steps = {}) const;

  /// Moves the counter into a register, once the function is complete.
  void finish() const;

 private:
  Builder& builder_;
  std::int64_t period_;
  llvm::AllocaInst* steps_left_ = nullptr;
};

}  // namespace ricci::cpu
