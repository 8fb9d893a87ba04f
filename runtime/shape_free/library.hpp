#pragma once

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/shape_free/match.hpp"
#include "runtime/recipe/backend.hpp"

namespace ricci::runtime {

/// The shape-free kernels of one target, each of which is loaded on first use. Any thread may use it.
class KernelLibrary {
 public:
  KernelLibrary(const Backend& backend, const std::string& target, const Shipped& shipped);

  const shape_free::Catalog& catalog() const { return shipped_.catalog; }
  const compiler::CostModel& costs() const { return costs_; }

  /// Those of the grouped kernels follow those of the forms.
  const Runner& runner(std::size_t form) const;

  /// Starts a launch of a call, given the address of each of its locations.
  void start(const shape_free::Launch& launch, Call call, int threads, const auto& address_of) const {
    ShippedWords words;
    std::ranges::transform(launch.buffers, std::ranges::copy(launch.parameters, words.begin()).out, address_of);
    call.extents = words;
    call.folds = launch.folds;
    call.threads = launch.is_serial ? 1 : threads;
    runner(launch.form)(call);
  }

 private:
  const Backend& backend_;
  Shipped shipped_;
  compiler::CostModel costs_;
  mutable std::vector<std::atomic<const Runner*>> runners_;
};

/// Null if the target has none. A library lasts as long as the process.
const KernelLibrary* find_library(const std::string& target);

}  // namespace ricci::runtime
