#include "runtime/cuda/driver/faults.hpp"

#include <fmt/format.h>

#include <atomic>
#include <map>
#include <mutex>

#include "compiler/support/fail.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/driver.hpp"

namespace ricci::cuda {
namespace {

struct Registry {
  std::atomic<bool> is_used = false;
  std::mutex mutex;

  /// A context takes its memory with it when it ends, so only the words of one that is in use may be read.
  std::map<ContextId, std::map<std::vector<std::string>, std::uint32_t*>> words;
};

Registry& registry() {
  static auto& instance = *new Registry;  // Outlives the user's static objects.
  return instance;
}

/// Every device that Ricci runs on has unified addressing, under which kernels use the host's own pointer.
std::uint32_t* allocate_word() {
  void* memory = nullptr;
  check(driver().allocate_on_host(&memory, sizeof(std::uint32_t), CU_MEMHOSTALLOC_DEVICEMAP), "allocate pinned memory");
  return new (memory) std::uint32_t(0);
}

}  // namespace

std::uint32_t* fault_word(ContextId context, const std::vector<std::string>& messages) {
  const std::scoped_lock lock(registry().mutex);
  auto& words = registry().words[context];
  if (!words.contains(messages)) words.emplace(messages, allocate_word());
  registry().is_used = true;
  return words.at(messages);
}

void report_faults(int device) {
  if (!registry().is_used) return;
  const ContextId context = DeviceScope(device).context().id;
  std::vector<std::string_view> found;
  const std::scoped_lock lock(registry().mutex);
  for (const auto& [messages, word] : registry().words[context]) {
    // Only a word that is set is cleared: the host's exchange is not atomic against a kernel that still runs.
    const std::atomic_ref<std::uint32_t> code(*word);
    if (code != 0) found.emplace_back(messages.at(code.exchange(0) - 1));
  }
  if (!found.empty()) fail(ErrorKind::argument, "{}", fmt::join(found, "\n"));
}

}  // namespace ricci::cuda
