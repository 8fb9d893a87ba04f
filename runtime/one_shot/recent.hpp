#pragma once

#include <memory>
#include <span>

#include "runtime/base/bounded_map.hpp"
#include "runtime/base/key.hpp"
#include "runtime/base/statistics.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/one_shot/planner.hpp"

namespace ricci::runtime {

/// The one-shot calls that a thread has made lately, each under a key that is its arguments as they were given. So a
/// call that is made again takes no lock, allocates nothing, and writes no memory that other threads use.
class RecentCalls {
 public:
  /// Starts the key of a call.
  Key& describe(Expression expression, const Options& options);

  /// Adds a tensor to the key.
  void describe(const Tensor& tensor);

  /// Adds how a tensor that is written lies to one that is read.
  void describe_overlap(const Tensor& written, const Tensor& read);

  /// What was planned for that key, or else what `plan` gives. The caller shares it, since an allocator may call Ricci.
  template <class Planner>
  std::shared_ptr<const Planned> find(const Planner& plan) {
    if (const auto* known = calls_.find(key_.bytes())) {
      ++counters().memory_hits;
      return *known;
    }
    std::string key(key_.bytes());
    auto planned = std::make_shared<const Planned>(plan());
    return calls_.put(std::move(key), std::move(planned));
  }

 private:
  Key key_;
  BoundedMap<std::shared_ptr<const Planned>, most_plans_in_memory> calls_;
  std::uint64_t epoch_ = 0;
};

}  // namespace ricci::runtime
