#pragma once

#include <span>
#include <vector>

#include "ricci/plan.hpp"
#include "runtime/recipe/signature.hpp"

namespace ricci::runtime {

/// What a one-shot call is to run.
struct Planned {
  Plan plan;
  Device device;
  std::vector<Spec> outputs;  ///< All of them, for this call's inputs.
};

/// An output that is not among `outputs` gets the default spec.
Planned plan_for(Expression expression, Signature signature, std::span<const Tensor> inputs,
                 std::span<const Tensor> outputs, const Options& options);

/// An output that the caller did not give.
Tensor new_output(const Spec& spec, Device device, const Options& options);

inline RunOptions run_options(const Options& options) {
  return {.stream = options.stream, .allocator = options.allocator, .threads = options.threads};
}

}  // namespace ricci::runtime
