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

  /// What the call with that key is to run now. The caller shares it, since an allocator may call Ricci. `pose(use)`
  /// calls `use` with the call's `Planner`, which is needed only if the call is new or is to change its plan.
  template <class Pose>
  std::shared_ptr<const Planned> find(Stream stream, const Pose& pose) {
    Entry* known = look_up(key_.bytes());
    if (known != nullptr && is_served(*known, stream)) {
      ++counters().memory_hits;
      ++known->calls;
      return known->planned;
    }
    std::shared_ptr<const Planned> planned;
    pose([&](const Planner& planner) { planned = advance(planner, known != nullptr ? *known : Entry{}); });
    return planned;
  }

 private:
  struct Entry {
    std::shared_ptr<const Planned> planned{};
    std::uint64_t calls = 0;  ///< That it has served. Nothing else decides when it is replaced.
  };

  /// Whether the next call has only to run the plan.
  static bool is_served(const Entry& entry, Stream stream);

  Entry* look_up(std::string_view key) {
    Entry* known = compiled_.find(key);
    return known != nullptr ? known : shape_free_.find(key);
  }

  std::shared_ptr<const Planned> advance(const Planner& planner, Entry entry);

  Key key_;
  BoundedMap<Entry, most_plans_in_memory> compiled_;
  BoundedMap<Entry, 8 * most_plans_in_memory> shape_free_;  ///< Such a plan holds no code, and takes about 1 KB.
  std::uint64_t epoch_ = 0;
};

}  // namespace ricci::runtime
