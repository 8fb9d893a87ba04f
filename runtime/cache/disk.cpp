#include "runtime/cache/disk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <mutex>
#include <ranges>

#include "compiler/support/fail.hpp"
#include "runtime/base/environment.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/log.hpp"
#include "runtime/cache/stores.hpp"

namespace ricci {
namespace runtime {
namespace {

using Path = std::filesystem::path;

/// An entry is code that this process will run.
bool is_trusted(const File& file) {
  struct stat status{};
  check_system_call(fstat(file.descriptor(), &status));
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// A precompiled folder is never written, even if it is given as the automatic cache too.
bool is_precompiled(const Path& folder) {
  std::error_code absent;
  return std::ranges::any_of(precompiled_stores(), [&](const std::shared_ptr<const Store>& store) {
    return std::filesystem::equivalent(folder, store->folder, absent);
  });
}

std::optional<std::string> read(const Path& path, std::string_view key, bool is_automatic) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0 && errno == ENOENT) return std::nullopt;
  try {
    const File file(descriptor);
    if (is_automatic && !is_trusted(file)) fail(ErrorKind::file, "another user owns it, or may write it");
    const std::string bytes = file.read();
    const Entry entry = decode(bytes);
    if (entry.key != key) fail(ErrorKind::file, "it has another key");
    if (is_automatic) futimens(file.descriptor(), nullptr);
    return std::string(entry.payload);
  } catch (const Error& error) {
    log(fmt::format("ignoring {}: {}", path.string(), error.what()));
    return std::nullopt;
  }
}

void make_private_folders(const Path& folder) {
  Path prefix;
  for (const Path& part : folder) {
    prefix /= part;
    if (mkdir(prefix.c_str(), S_IRWXU) < 0 && errno != EEXIST) check_system_call(-1);
  }
}

/// Listing a folder takes long, so each listing leaves an eighth of the limit free, which writes then use up.
void make_room(const Path& folder, std::uintmax_t bytes, std::uintmax_t limit) {
  struct Allowance {
    std::mutex mutex;
    Path folder;
    std::uintmax_t limit = 0;
    std::uintmax_t bytes = 0;
  };
  static auto& allowance = *new Allowance;  // Outlives the user's static objects.
  const std::scoped_lock lock(allowance.mutex);
  if (allowance.folder != folder || allowance.limit != limit || allowance.bytes < bytes) {
    allowance.folder = folder;
    allowance.limit = limit;
    allowance.bytes = std::max(limit / 8, bytes);
    prune_cache(folder, limit - allowance.bytes);
  }
  allowance.bytes -= bytes;
}

}  // namespace

std::optional<std::string> read_entry(EntryKind kind, std::string_view key) {
  const Path folder = cache_folder();
  if (folder.empty() || is_precompiled(folder)) return std::nullopt;
  return read(entry_path(folder, kind, key), key, true);
}

void write_entry(EntryKind kind, std::string_view key, std::string_view payload) {
  const Path folder = cache_folder();
  const std::uintmax_t limit = cache_limit();
  const std::string bytes = encode({key, payload});
  if (folder.empty() || bytes.size() > limit || is_precompiled(folder)) return;
  const Path path = entry_path(folder, kind, key);
  try {
    make_private_folders(path.parent_path());
    make_room(folder, bytes.size(), limit);
    Replacement(path, Replacement::owner_only).fill({bytes}).commit();
  } catch (const Error& error) {
    static std::atomic_flag has_warned;
    warn_once(has_warned, fmt::format("cannot write to the cache in {}: {}. Set RICCI_CACHE_DIR to another folder.",
                                      folder.string(), error.what()));
  }
}

std::optional<std::string> read_foreign(const Path& folder, std::string_view key) {
  return read(entry_path(folder, EntryKind::plan, key), key, false);
}

}  // namespace runtime

std::filesystem::path cache_folder() {
  using runtime::environment;
  using runtime::Path;
  if (Path folder = environment("RICCI_CACHE_DIR"); !folder.empty()) return folder;
  if (const Path folder = environment("XDG_CACHE_HOME"); folder.is_absolute()) return folder / "ricci";
  if (const Path folder = environment("HOME"); !folder.empty()) return folder / ".cache" / "ricci";
  return {};
}

std::uintmax_t cache_limit() {
  const std::string_view text = runtime::environment("RICCI_CACHE_MIB");
  std::uint32_t mebibytes = 1024;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
  if (!text.empty() && (error != std::errc{} || end != text.data() + text.size())) {
    fail(ErrorKind::argument, "RICCI_CACHE_MIB is '{}', which is not a whole number of MiB below 2^32", text);
  }
  return std::uintmax_t{mebibytes} << 20;
}

}  // namespace ricci
