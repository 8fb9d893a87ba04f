#include "runtime/cuda/context.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "codegen/cuda/target.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/cuda/backend.hpp"
#include "runtime/cuda/driver.hpp"

namespace ricci::cuda {
namespace {

/// A driver handle that is made on first use and kept until the process ends.
template <class Handle>
class Lazy {
 public:
  template <class Make>
  Handle get(const Make& make) {
    if (Handle handle = handle_) return handle;
    const std::scoped_lock lock(mutex_);
    if (handle_ == nullptr) handle_ = make();
    return handle_;
  }

 private:
  std::atomic<Handle> handle_ = nullptr;
  std::mutex mutex_;
};

struct Card {
  CUdevice handle = 0;
  DeviceDescription description{};
  bool supported = false;
  Lazy<CUcontext> primary_context{};
  Lazy<CUmemoryPool> pool{};
};

void inspect(Card& card, int index) {
  constexpr std::string_view action = "inspect a device";
  check(driver().device_get(&card.handle, index), action);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(driver().device_get_attribute(&value, which, card.handle), action);
    return value;
  };
  std::array<char, 256> name{};
  check(driver().device_get_name(name.data(), name.size(), card.handle), action);
  CUuuid uuid{};
  check(driver().device_get_uuid(&uuid, card.handle), action);
  std::size_t memory = 0;
  check(driver().device_total_memory(&memory, card.handle), action);

  int version = 0;
  check(driver().get_version(&version), action);

  const int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  card.supported = major >= 8;
  card.description = {.name = name.data(),
                      .uuid = {std::begin(uuid.bytes), std::end(uuid.bytes)},
                      .target = target_name(major, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
                      .total_memory = static_cast<std::int64_t>(memory),
                      .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                      .starts_kernels_early = major >= 9 && version >= 12030};
}

std::vector<Card> find_cards() {
  int count = 0;
  check(driver().device_get_count(&count), "count the devices");
  std::vector<Card> found(count);
  for (int index = 0; index < count; ++index) inspect(found[index], index);
  return found;
}

std::vector<Card>& cards() {
  static auto& all = *new std::vector<Card>(find_cards());  // Outlives the user's static objects.
  return all;
}

Card& usable_card(int device) {
  if (device < 0 || std::cmp_greater_equal(device, cards().size())) {
    fail(ErrorKind::device, "there is no device cuda:{}: the driver reports {} in all", device, cards().size());
  }
  Card& card = cards()[device];
  if (!card.supported) {
    fail(ErrorKind::device, "cuda:{} ({}, {}) is too old: Ricci needs sm_80 or later", device, card.description.name,
         card.description.target);
  }
  return card;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  check(driver().context_get_current(&context), "find the current context");
  return context;
}

bool is_current(const Card& card) {
  CUdevice handle = 0;
  return driver().context_get_device(&handle) == CUDA_SUCCESS && handle == card.handle;
}

}  // namespace

const DeviceDescription& describe(int device) { return usable_card(device).description; }

std::vector<int> usable_devices() {
  std::vector<int> usable;
  if (!preferred_device()) return usable;
  for (int index = 0; index < std::ssize(cards()); ++index) {
    if (cards()[index].supported) usable.push_back(index);
  }
  return usable;
}

void in_context(int device, const std::function<void()>& work) {
  const ContextScope scope(context_for(device));
  work();
}

std::optional<int> preferred_device(std::string_view target) {
  try {
    cards();
  } catch (const Error&) {
    return std::nullopt;  // Device::cuda() gives the cause to those who want it.
  }
  std::optional<int> best;
  for (int index = 0; const Card& card : cards()) {
    const bool fits = card.supported && (target.empty() || card.description.target == target);
    if (fits && (!best || is_current(card))) best = index;
    ++index;
  }
  return best;
}

CUcontext context_for(int device) {
  Card& card = usable_card(device);
  if (CUcontext current = current_context(); current != nullptr && is_current(card)) return current;
  return card.primary_context.get([&] {
    CUcontext context = nullptr;
    check(driver().primary_context_retain(&context, card.handle), "make the device's primary context");
    return context;
  });
}

ContextId identify(CUcontext context) {
  ContextId id = 0;
  check(driver().context_get_id(context, &id), "identify the context");
  return id;
}

CUmemoryPool memory_pool(int device) {
  return usable_card(device).pool.get([&] {
    const SetUpScope scope;
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = device;
    CUmemoryPool pool = nullptr;
    check(driver().pool_create(&pool, &properties), "make a memory pool");
    cuuint64_t threshold = UINT64_MAX;
    check(driver().pool_set_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold), "set up a memory pool");
    return pool;
  });
}

ContextScope::ContextScope(CUcontext context) : pushed_(context != current_context()) {
  if (pushed_) check(driver().context_push(context), "make a context current");
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (pushed_) driver().context_pop(&popped);
}

SetUpScope::SetUpScope() { check(driver().exchange_capture_mode(&other_mode_), "set up during a capture"); }

SetUpScope::~SetUpScope() { driver().exchange_capture_mode(&other_mode_); }

bool is_capturing(Queue queue) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().stream_is_capturing(queue.stream, &status), "use the stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void synchronize(int device, std::optional<Stream> stream) {
  const ContextScope scope(context_for(device));
  check(stream ? driver().stream_synchronize(stream->handle()) : driver().context_synchronize(), "finish its work");
}

}  // namespace ricci::cuda
