#include "runtime/one_shot/recent.hpp"

#include <climits>

#include "runtime/base/tensor_state.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::runtime {
namespace {

/// From half way, the remaining calls take about as long as compiling does.
std::uint64_t call_to_prepare(const Planned& stand_in) { return stand_in.calls / 2; }

int number_of(Device device) { return device.index() << CHAR_BIT | static_cast<int>(device.kind()); }

}  // namespace

Key& RecentCalls::describe(Expression expression, const Options& options) {
  if (const std::uint64_t epoch = plan_epoch(); std::exchange(epoch_, epoch) != epoch) {
    compiled_.clear();
    shape_free_.clear();
  }
  key_.clear();
  key_.add_expression(expression).add_list(options.target);
  key_.add(options.device.has_value()).add(number_of(options.device.value_or(Device::cpu())));
  key_.add(options.precision).add_optional(options.dtype).add_optional(options.memory_limit);
  key_.add_list(options.precompiled).add_ordering(options.search, options.order ? &*options.order : nullptr);
  return key_.add(options.outputs.empty())
      .add(options.results.empty())
      .add(options.tune)
      .add(options.dynamic)
      .add(options.specialize)
      .add(options.layout);
}

void RecentCalls::describe(const Tensor& tensor) {
  key_.add(number_of(tensor.state().memory.device)).add_spec(tensor.state().normalized);
}

void RecentCalls::describe_overlap(const Tensor& written, const Tensor& read) {
  const bool meets = written.state().overlaps(read.state());
  key_.add(meets).add(meets && written.state().is_same_view(read.state()));
}

bool RecentCalls::is_served(const Entry& entry, Stream stream) {
  const Planned& planned = *entry.planned;
  if (planned.calls == Planned::for_good) return true;
  return entry.calls != call_to_prepare(planned) && entry.calls != planned.calls &&
         !calls_of(planned.device).is_capturing(planned.device.index(), stream);
}

std::shared_ptr<const Planned> RecentCalls::advance(const Planner& planner, Entry entry) {
  if (planner.is_for_graph()) return std::make_shared<const Planned>(planner.exact());

  std::string key(key_.bytes());  // A signal handler that runs while a plan is made may call Ricci.
  if (!entry.planned) entry.planned = std::make_shared<const Planned>(planner.first());
  if (entry.calls == entry.planned->calls) {
    entry.planned = std::make_shared<const Planned>(planner.successor(*entry.planned));
  } else if (entry.calls == call_to_prepare(*entry.planned)) {
    planner.prepare_exact();
  }
  ++entry.calls;
  if (entry.planned->shape_free() != nullptr) return shape_free_.put(std::move(key), std::move(entry)).planned;
  shape_free_.erase(key);
  return compiled_.put(std::move(key), std::move(entry)).planned;
}

}  // namespace ricci::runtime
