#include "runtime/cache/disk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "ricci/error.hpp"
#include "runtime/cache/hash.hpp"
#include "runtime/environment.hpp"
#include "runtime/file.hpp"

namespace ricci::runtime {
namespace {

using Path = std::filesystem::path;

constexpr int format_version = 1;

std::optional<Path> cache_folder() {
  if (Path folder = environment("RICCI_CACHE_DIR"); !folder.empty()) return folder;
  if (const Path folder = environment("XDG_CACHE_HOME"); folder.is_absolute()) return folder / "ricci";
  if (const Path folder = environment("HOME"); !folder.empty()) return folder / ".cache" / "ricci";
  return std::nullopt;
}

Path entry_path(const Path& folder, EntryKind kind, std::string_view key) {
  return folder / fmt::format("v{}", format_version) / (kind == EntryKind::plan ? "plans" : "binaries") / digest(key);
}

/// All that comes before the payload.
std::string entry_head(std::string_view key) { return fmt::format("ricci {} {}\n{}", format_version, key.size(), key); }

std::optional<std::string> unwrap(std::string_view entry, std::string_view key) {
  const std::string head = entry_head(key);
  if (entry.size() < head.size() + digest_length || !entry.starts_with(head)) return std::nullopt;
  const std::string_view body = entry.substr(0, entry.size() - digest_length);
  if (!entry.ends_with(digest(body))) return std::nullopt;
  return std::string(body.substr(head.size()));
}

/// An entry is code that this process will run.
bool is_trusted(const File& file) {
  struct stat status{};
  check_system_call(fstat(file.descriptor(), &status));
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_private_folders(const Path& folder) {
  Path prefix;
  for (const Path& part : folder) {
    prefix /= part;
    if (mkdir(prefix.c_str(), S_IRWXU) < 0 && errno != EEXIST) check_system_call(-1);
  }
}

}  // namespace

std::optional<std::string> read_entry(EntryKind kind, std::string_view key) {
  const std::optional<Path> folder = cache_folder();
  if (!folder) return std::nullopt;
  try {
    const File file(open(entry_path(*folder, kind, key).c_str(), O_RDONLY | O_CLOEXEC));
    return is_trusted(file) ? unwrap(file.read(), key) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void write_entry(EntryKind kind, std::string_view key, std::string_view payload) {
  const std::optional<Path> folder = cache_folder();
  if (!folder) return;
  const std::string body = entry_head(key).append(payload);
  const Path path = entry_path(*folder, kind, key);
  try {
    make_private_folders(path.parent_path());
    constexpr auto permissions = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
    Replacement(path, {body, digest(body)}, permissions).commit();
  } catch (const Error& error) {
    static std::atomic_flag warned;
    if (warned.test_and_set()) return;
    const std::string warning =
        fmt::format("ricci: warning: cannot write to the cache in {}: {}. Set RICCI_CACHE_DIR to another folder.\n",
                    folder->string(), error.what());
    std::fputs(warning.c_str(), stderr);
  }
}

}  // namespace ricci::runtime
