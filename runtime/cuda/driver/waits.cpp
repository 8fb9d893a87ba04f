#include "runtime/cuda/driver/waits.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "runtime/cuda/driver/driver.hpp"

namespace ricci::cuda {
namespace {

std::atomic<Moment> waits_begun = 0;

/// When the latest wait for each context or queue began, of those that have ended.
class Waits {
 public:
  using Key = std::tuple<ContextId, std::optional<CUstream>, std::uint64_t>;

  static Key key_of(Context context) { return {context.id, std::nullopt, 0}; }
  static Key key_of(Queue queue) { return {queue.context.id, queue.stream, queue.thread}; }

  void note(const Key& key, Moment start) {
    const std::scoped_lock lock(mutex_);
    if (starts_.size() >= most_kept) {  // Streams come and go unseen, and to forget a wait is safe.
      std::erase_if(starts_, [](const auto& entry) { return std::get<1>(entry.first).has_value(); });
    }
    Moment& latest = starts_[key];
    latest = std::max(latest, start);
  }

  bool any_after(const Key& key, Moment moment) {
    const std::scoped_lock lock(mutex_);
    const auto found = starts_.find(key);
    return found != starts_.end() && found->second > moment;
  }

 private:
  static constexpr std::size_t most_kept = 4096;

  std::mutex mutex_;
  std::map<Key, Moment> starts_;
};

Waits& waits() {
  static auto& instance = *new Waits;  // Outlives the user's static objects.
  return instance;
}

}  // namespace

Moment present_moment() noexcept { return waits_begun; }

void wait_for(Context context) {
  const Moment start = ++waits_begun;
  check(driver().context_synchronize(), "finish its work");
  waits().note(Waits::key_of(context), start);
}

void wait_for(Queue queue) {
  const Moment start = ++waits_begun;
  check(driver().stream_synchronize(queue.stream), "finish its work");
  waits().note(Waits::key_of(queue), start);
}

bool has_finished(Context context, Moment moment) { return waits().any_after(Waits::key_of(context), moment); }

bool has_finished(Queue queue, Moment moment) {
  return has_finished(queue.context, moment) || waits().any_after(Waits::key_of(queue), moment);
}

}  // namespace ricci::cuda
