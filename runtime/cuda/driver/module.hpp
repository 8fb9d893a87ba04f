#pragma once

#include <cuda.h>

#include <atomic>
#include <cstddef>
#include <memory>

#include "runtime/cuda/driver/queue.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::cuda {

/// A kernel that is loaded in one context.
struct Module {
  CUmodule handle = nullptr;
  CUfunction function = nullptr;
  std::atomic<bool> is_captured = false;  ///< A graph may use it at any later time, so it is never unloaded.
};

/// Modules that nothing holds are unloaded once this many more have been loaded. That waits for the context's work.
inline constexpr std::size_t loads_between_sweeps = 1024;

/// A launch's kernel in the queue's context, which is current. Plans share modules. If the device or its driver cannot
/// run the kernel, the error says what can.
std::shared_ptr<Module> find_module(const runtime::Recipe& recipe, const runtime::Launch& launch, int device,
                                    Queue queue);

}  // namespace ricci::cuda
