// Listing, checking and pruning a cache folder, which other processes may be changing meanwhile.
#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>

#include "compiler/support/fail.hpp"
#include "ricci/cache.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/cache/binaries.hpp"
#include "runtime/cache/entry.hpp"
#include "runtime/cache/orders.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci {
namespace {

namespace fs = std::filesystem;

/// No write takes this long, so its process has died.
constexpr auto abandoned_after = std::chrono::hours(1);

bool is_entry(const fs::path& path) { return runtime::is_digest(path.filename().string()); }

/// The files in the folders of entries that pass a test. One that goes while it is looked at is left out.
std::vector<CacheEntry> files_in(const fs::path& root, bool (*is_wanted)(const fs::path&)) {
  std::vector<CacheEntry> files;
  for (const CacheEntry::Kind kind : {CacheEntry::Kind::plan, CacheEntry::Kind::binary, CacheEntry::Kind::order}) {
    const fs::path folder = runtime::entry_folder(root, kind);
    std::error_code error;
    for (fs::directory_iterator file(folder, error); !error && file != fs::end(file); file.increment(error)) {
      if (!is_wanted(file->path())) continue;
      std::error_code gone;
      const std::uintmax_t bytes = file->file_size(gone);
      const fs::file_time_type time = gone ? fs::file_time_type() : file->last_write_time(gone);
      if (!gone) files.push_back({file->path(), kind, bytes, time});
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      fail(ErrorKind::file, "cannot list '{}': {}", folder.string(), error.message());
    }
  }
  return files;
}

/// A name proves nothing, since other programs name files by hashes too. A power cut may leave an entry of the
/// automatic cache empty, and then only its permissions tell.
bool was_written_by_ricci(const CacheEntry& entry) {
  std::error_code gone;
  const fs::file_status status = fs::symlink_status(entry.path, gone);
  if (!fs::is_regular_file(status)) return false;
  if (entry.bytes == 0) return status.permissions() == runtime::Replacement::owner_only;
  std::string start(runtime::max_first_line_bytes, 0);
  std::ifstream(entry.path, std::ios::binary).read(start.data(), std::ssize(start));
  return runtime::starts_as_entry(start);
}

void remove_file(const fs::path& path) {
  if (std::error_code error; !fs::remove(path, error) && error) {
    fail(ErrorKind::file, "cannot remove '{}': {}", path.string(), error.message());
  }
}

}  // namespace

std::vector<CacheEntry> list_cache(const fs::path& folder) {
  std::vector<CacheEntry> entries = files_in(folder, is_entry);
  std::ranges::sort(entries, std::greater(), &CacheEntry::last_used);
  return entries;
}

std::string describe(const CacheEntry& entry) {
  const std::string bytes = runtime::File(open(entry.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)).read();
  const auto [key, payload] = runtime::decode(bytes);
  if (runtime::digest(key) != entry.path.filename()) fail(ErrorKind::file, "its name is not that of its key");
  if (entry.kind == CacheEntry::Kind::binary) return runtime::describe_binary(key, payload);
  if (entry.kind == CacheEntry::Kind::order) return runtime::describe_order(key, payload);
  runtime::deserialize(payload);
  return std::string(key);
}

bool remove_entry(const CacheEntry& entry) {
  if (!is_entry(entry.path) || !was_written_by_ricci(entry)) return false;
  remove_file(entry.path);
  return true;
}

std::size_t prune_cache(const fs::path& folder, std::uintmax_t limit) {
  for (const CacheEntry& file : files_in(folder, runtime::Replacement::is_temporary)) {
    if (fs::file_time_type::clock::now() - file.last_used > abandoned_after) remove_file(file.path);
  }
  std::size_t removed = 0;
  std::uintmax_t total = 0;
  for (const CacheEntry& entry : list_cache(folder)) {
    const std::uintmax_t bytes = std::max<std::uintmax_t>(entry.bytes, 1);
    total += bytes;
    if (total <= limit) continue;
    if (remove_entry(entry)) {
      ++removed;
    } else {
      total -= bytes;
    }
  }
  return removed;
}

}  // namespace ricci
