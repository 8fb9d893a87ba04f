#pragma once

#include <optional>
#include <span>

#include "runtime/one_shot/planned.hpp"
#include "runtime/problem/problem.hpp"
#include "runtime/recipe/signature.hpp"

namespace ricci::runtime {

/// Chooses the plans of one call. It borrows all that it is given.
class Planner {
 public:
  /// An output that is not among `outputs` gets the default spec.
  Planner(Expression expression, Signature signature, std::span<const Tensor> inputs, std::span<const Tensor> outputs,
          const Options& options);

  /// Whether the call goes into a graph, which will run it many times, and is free to be specialised for that.
  bool is_for_graph() const;

  /// What the first such call runs.
  Planned first() const;

  /// The call's own plan.
  Planned exact() const;

  /// Starts to make that in the background, if a core is free.
  void prepare_exact() const;

  /// What follows a stand-in that has served its calls: the exact plan, or if that cannot be made, itself for good.
  Planned successor(Planned stand_in) const;

 private:
  std::optional<Planned> on_stand_in(Specialize setting) const;
  Planned for_size_class() const;
  Planned on_dynamic(const Plan& plan, std::uint64_t calls = Planned::for_good) const;

  std::span<const Tensor> inputs_;
  std::span<const Tensor> outputs_;
  const Options& options_;
  Device device_;
  Problem problem_;
};

/// Where a call runs. Throws if its tensors and its options disagree.
Device device_of(const Signature& signature, std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                 const Options& options);

/// An output that the caller did not give.
Tensor new_output(const Spec& spec, Device device, const Options& options);

inline RunOptions run_options(const Options& options) {
  return {.stream = options.stream, .allocator = options.allocator, .threads = options.threads};
}

}  // namespace ricci::runtime
