#include "runtime/cache/stores.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <ranges>

#include "compiler/support/busy.hpp"
#include "ricci/cache.hpp"
#include "ricci/error.hpp"
#include "runtime/base/environment.hpp"
#include "runtime/base/log.hpp"
#include "runtime/cache/disk.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci {
namespace {

using runtime::Store;

constinit std::atomic<std::size_t> shipped_so_far = 0;

void with_shipped(const std::function<void(std::vector<std::weak_ptr<const Store>>&)>& use) {
  const Busy busy;
  static std::mutex mutex;
  static auto& stores = *new std::vector<std::weak_ptr<const Store>>;  // Outlives the user's static objects.
  const std::scoped_lock lock(mutex);
  use(stores);
}

std::shared_ptr<const Store> ship(Store store) {
  store.identity = fmt::format("shipped {}", shipped_so_far++);
  auto shared = std::make_shared<const Store>(std::move(store));
  with_shipped([&](auto& stores) {
    std::erase_if(stores, [](const auto& each) { return each.expired(); });
    stores.push_back(shared);
  });
  return shared;
}

}  // namespace

ShippedPlans ShippedPlans::embedded(const std::vector<std::string_view>& files) {
  Store store;
  for (const std::string_view file : files) store.embedded.emplace(runtime::key_in(file), file);
  return ShippedPlans(ship(std::move(store)));
}

ShippedPlans ShippedPlans::installed(const std::filesystem::path& folder) {
  return ShippedPlans(ship({.folder = std::filesystem::read_symlink("/proc/self/exe").parent_path() / folder}));
}

namespace runtime {

std::optional<std::string> Store::payload(std::string_view key) const {
  if (folder.empty()) {
    const auto found = embedded.find(key);
    if (found == embedded.end()) return std::nullopt;
    return unless_damaged(+[](std::string_view file) { return std::string(decode(file).payload); }, found->second);
  }
  if (std::error_code cause; !std::filesystem::is_directory(folder, cause)) {
    static std::atomic_flag has_warned;
    warn_once(has_warned, fmt::format("there is no folder of precompiled plans at {}", folder.string()));
    return std::nullopt;
  }
  return read_foreign(folder, key);
}

std::vector<std::string> Store::keys() const {
  std::vector<std::string> all;
  for (const std::string_view key : std::views::keys(embedded)) all.emplace_back(key);
  if (folder.empty()) return all;
  for (const CacheEntry& entry : list_cache(folder)) {
    if (entry.kind != EntryKind::plan) continue;
    if (std::string key = read_key(entry.path, entry.bytes); !key.empty()) all.push_back(std::move(key));
  }
  std::ranges::sort(all);
  return all;
}

std::filesystem::file_time_type Store::last_change() const {
  std::error_code absent;
  return folder.empty() ? std::filesystem::file_time_type()
                        : last_write_time(entry_folder(folder, EntryKind::plan), absent);
}

std::vector<std::shared_ptr<const Store>> precompiled_stores(std::string_view option) {
  std::vector<std::shared_ptr<const Store>> stores;
  const auto add_folder = [&](std::string_view name) {
    if (!name.empty()) {
      stores.push_back(
          std::make_shared<const Store>(Store{.folder = name, .identity = fmt::format("folder {}", name)}));
    }
  };
  add_folder(option);
  if (shipped_so_far > 0) {
    with_shipped([&](const auto& shipped) {
      for (const std::weak_ptr<const Store>& each : shipped) {
        if (std::shared_ptr<const Store> store = each.lock()) stores.push_back(std::move(store));
      }
    });
  }
  for (const auto folder : std::views::split(environment("RICCI_PRECOMPILED"), ':')) {
    add_folder({folder.begin(), folder.end()});
  }
  return stores;
}

}  // namespace runtime
}  // namespace ricci
