#include "runtime/cuda/driver/context.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "codegen/cuda/model/target.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/driver.hpp"

namespace ricci::cuda {
namespace {

struct Card {
  CUdevice handle = 0;
  DeviceDescription description{};
  bool supported = false;
  bool has_pools = false;
  std::atomic<CUcontext> primary_context = nullptr;
  std::atomic<ContextId> known_context = ~ContextId{0};  ///< The last that was found to be this card's.
  std::atomic<CUmemoryPool> pool = nullptr;
  std::mutex pool_mutex{};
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
  const int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  DeviceDescription& description = card.description;
  description.name = name.data();
  description.target = target_name(major, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  card.supported = major >= 8;
  if (!card.supported || driver().version < least_driver_version) return;  // The driver may not know the rest.

  CUuuid uuid{};
  check(driver().device_get_uuid(&uuid, card.handle), action);
  std::size_t memory = 0;
  check(driver().device_total_memory(&memory, card.handle), action);
  card.has_pools = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
  description.uuid = {std::begin(uuid.bytes), std::end(uuid.bytes)};
  description.pci_address =
      fmt::format("{:04x}:{:02x}:{:02x}", attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                  attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID), attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
  description.total_memory = static_cast<std::int64_t>(memory);
  description.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  description.shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  description.starts_kernels_early = major >= 9 && driver().version >= 12030;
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
  const int version = driver().version;
  if (device < 0 || std::cmp_greater_equal(device, cards().size())) {
    fail(ErrorKind::device, "there is no device cuda:{}: the driver reports {} in all", device, cards().size());
  }
  Card& card = cards()[device];
  if (!card.supported) {
    fail(ErrorKind::device, "cuda:{} ({}, {}) is too old: Ricci needs sm_80 or later", device, card.description.name,
         card.description.target);
  }
  if (version < least_driver_version) {
    fail(ErrorKind::device,
         "the driver of cuda:{} is for CUDA {}, which is too old: install one for CUDA {} or later, or ask for the "
         "device cpu",
         device, version_text(version), CUDA_VERSION / 1000);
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

/// Of the current context, if the handle is null. Nothing if it has ended; its handle may still be current then.
std::optional<ContextId> find_id(CUcontext context) {
  ContextId id = 0;
  const CUresult result = driver().context_get_id(context, &id);
  if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT) return std::nullopt;
  check(result, "use its context");
  return id;
}

/// A reset ends it, and the next to retain it starts it again.
Context primary_context(Card& card) {
  CUcontext handle = card.primary_context;
  if (const std::optional<ContextId> id = handle != nullptr ? find_id(handle) : std::nullopt) return {handle, *id};
  constexpr std::string_view action = "make the device's primary context";
  check(driver().primary_context_retain(&handle, card.handle), action);
  card.primary_context = handle;
  ContextId id = 0;
  check(driver().context_get_id(handle, &id), action);
  return {handle, id};
}

Context choose_context(Card& card, CUcontext current) {
  const std::optional<ContextId> id = current != nullptr ? find_id(nullptr) : std::nullopt;
  if (!id) return primary_context(card);
  if (card.known_context != id) {
    if (!is_current(card)) return primary_context(card);
    card.known_context = *id;
  }
  return {current, *id};
}

CUmemoryPool make_pool(int device) {
  const RelaxedScope scope;
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  CUmemoryPool pool = nullptr;
  check(driver().pool_create(&pool, &properties), "make a memory pool");
  cuuint64_t threshold = UINT64_MAX;
  check(driver().pool_set_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold), "set up a memory pool");
  return pool;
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
  const DeviceScope scope(device);
  work();
}

std::uint64_t context_number(int device) { return DeviceScope(device).queue({}).context.id; }

std::optional<int> preferred_device(std::string_view target) {
  if (!has_driver()) return std::nullopt;
  std::optional<int> best;
  for (int index = 0; const Card& card : cards()) {
    const bool fits = card.supported && (target.empty() || card.description.target == target);
    if (fits && (!best || is_current(card))) best = index;
    ++index;
  }
  if (best) usable_card(*best);  // A GPU that only its driver keeps from use is no reason to take the CPU.
  return best;
}

bool is_alive(Context context) { return find_id(context.handle) == context.id; }

CUcontext context_for(int device) { return DeviceScope(device).context().handle; }

CUmemoryPool memory_pool(int device) {
  Card& card = usable_card(device);
  if (card.has_pools && card.pool == nullptr) {
    const std::scoped_lock lock(card.pool_mutex);
    if (card.pool == nullptr) card.pool = make_pool(device);
  }
  return card.pool;
}

ContextScope::ContextScope(CUcontext context) : ContextScope(context, current_context()) {}

ContextScope::ContextScope(CUcontext context, CUcontext current) : driver_(context != current ? &driver() : nullptr) {
  if (driver_ != nullptr) check(driver_->context_push(context), "make a context current");
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (driver_ != nullptr) driver_->context_pop(&popped);
}

DeviceScope::DeviceScope(int device) : DeviceScope(device, current_context()) {}

DeviceScope::DeviceScope(int device, CUcontext current)
    : context_(choose_context(usable_card(device), current)), scope_(context_.handle, current) {}

RelaxedScope::RelaxedScope() : driver_(&driver()) {
  check(driver_->exchange_capture_mode(&other_mode_), "work beside a capture");
}

RelaxedScope::~RelaxedScope() { driver_->exchange_capture_mode(&other_mode_); }

}  // namespace ricci::cuda
