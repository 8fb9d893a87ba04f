#include "runtime/one_shot/recent.hpp"

#include <climits>

#include "runtime/base/tensor_state.hpp"

namespace ricci::runtime {
namespace {

int number_of(Device device) { return device.index() << CHAR_BIT | static_cast<int>(device.kind()); }

}  // namespace

Key& RecentCalls::describe(Expression expression, const Options& options) {
  if (const std::uint64_t epoch = plan_epoch(); std::exchange(epoch_, epoch) != epoch) calls_.clear();
  key_.clear();
  key_.add_expression(expression).add_list(options.target);
  key_.add(options.device.has_value()).add(number_of(options.device.value_or(Device::cpu())));
  key_.add(options.precision).add_optional(options.dtype).add_optional(options.memory_limit);
  key_.add_ordering(options.search, options.order ? &*options.order : nullptr);
  return key_.add(options.outputs.empty()).add(options.results.empty()).add(options.tune).add(options.dynamic);
}

void RecentCalls::describe(const Tensor& tensor) {
  key_.add(number_of(tensor.state().memory.device)).add_spec(tensor.state().normalized);
}

void RecentCalls::describe_overlap(const Tensor& written, const Tensor& read) {
  const bool meets = written.state().addresses.meets(read.state().addresses);
  key_.add(meets).add(meets && written.state().is_same_view(read.state()));
}

}  // namespace ricci::runtime
