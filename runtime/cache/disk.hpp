// The cache folder. docs/cpp.md gives its layout and the format of an entry.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ricci::runtime {

enum class EntryKind : std::uint8_t { binary, plan };

/// What was stored under exactly this key. An entry that is damaged, or that another user could have written, is a
/// miss.
std::optional<std::string> read_entry(EntryKind kind, std::string_view key);

/// Readers see the whole entry or none. A failure is a warning, given once.
void write_entry(EntryKind kind, std::string_view key, std::string_view payload);

}  // namespace ricci::runtime
