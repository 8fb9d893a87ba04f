#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "codegen/implementation.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/cpu/tasks.hpp"
#include "runtime/recipe/runner.hpp"

namespace ricci::cpu {

/// A routine, linked into this process.
class Function {
 public:
  Function(std::string_view object, std::string_view name);

  /// A shape-free kernel.
  explicit Function(const std::string& name) : entry_(shipped_entry(name)) {}

  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function();

  /// Runs a launch's tasks and waits for them. Small work is one task, which the calling thread runs. Otherwise at most
  /// `threads` share them, or as many as OpenMP gives if that is 0. Their number never changes a result, given
  /// that the caller is in the default floating-point mode. `fill` gives the arguments for a number of tasks.
  template <class Fill>
  void run(const codegen::Geometry& geometry, std::span<const std::int64_t> extents, int threads,
           const Fill& fill) const {
    if (threads == 0) threads = kernels_.default_threads();
    const bool is_one_task = threads == 1 && geometry.blocks_per_multiprocessor > 0;
    const std::int64_t count = is_one_task ? 1 : runtime::count_blocks(geometry, extents, threads);
    run_tasks({entry_, fill(count).data(), count, geometry.shared_bytes}, kernels_, threads);
  }

 private:
  const Kernels& kernels_ = load_kernels();
  std::unique_ptr<Code> code_;
  Entry* entry_ = nullptr;
};

}  // namespace ricci::cpu
