// Finding and storing entries: in the automatic cache, and in precompiled folders.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cache/entry.hpp"

namespace ricci::runtime {

/// What the automatic cache has under exactly this key. An entry that is damaged, or that another user could have
/// written, is a miss. A hit counts as a use.
std::optional<std::string> read_entry(EntryKind kind, std::string_view key);

/// Readers see the whole entry or none. Older entries make room for it. A failure is a warning, given once.
void write_entry(EntryKind kind, std::string_view key, std::string_view payload);

/// The plan under this key. The user has named the folder, so its files may belong to anyone. Nothing is written.
std::optional<std::string> read_foreign(const std::filesystem::path& folder, std::string_view key);

}  // namespace ricci::runtime
