// The files of a cache folder. docs/cache.md gives the layout and the format, which later releases must go on reading.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "ricci/cache.hpp"

namespace ricci::runtime {

using EntryKind = CacheEntry::Kind;

/// The folder inside `root` that holds the entries of one kind.
std::filesystem::path entry_folder(const std::filesystem::path& root, EntryKind kind);

std::filesystem::path entry_path(const std::filesystem::path& root, EntryKind kind, std::string_view key);

struct Entry {
  std::string_view key;
  std::string_view payload;
};

std::string encode(Entry entry);

/// The first line of an entry is never longer.
inline constexpr std::size_t max_first_line_bytes = 64;

/// Whether the bytes start with the first line of an entry, of any version.
bool starts_as_entry(std::string_view bytes);

/// The key of an entry that starts with these bytes, or as much of it as they hold. Nothing else is checked.
std::string_view key_in(std::string_view bytes);

/// The same for a file of this size, of which it reads only the start.
std::string read_key(const std::filesystem::path& path, std::uintmax_t bytes);

/// Views into the bytes. Throws a file error that says what is wrong with them.
Entry decode(std::string_view bytes);

}  // namespace ricci::runtime
