#include "runtime/cache/entry.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "compiler/support/fail.hpp"
#include "runtime/base/hash.hpp"

namespace ricci::runtime {
namespace {

constexpr int format_version = 1;

constexpr std::string_view first_word = "ricci ";

std::string mark() { return fmt::format("{}{} ", first_word, format_version); }

}  // namespace

std::filesystem::path entry_folder(const std::filesystem::path& root, EntryKind kind) {
  constexpr std::array names = {"plans", "binaries", "orders"};
  return root / fmt::format("v{}", format_version) / names.at(static_cast<std::size_t>(kind));
}

std::filesystem::path entry_path(const std::filesystem::path& root, EntryKind kind, std::string_view key) {
  return entry_folder(root, kind) / digest(key);
}

std::string encode(Entry entry) {
  const std::string body = fmt::format("{}{}\n{}{}", mark(), entry.key.size(), entry.key, entry.payload);
  return body + digest(body);
}

bool starts_as_entry(std::string_view bytes) {
  if (!bytes.starts_with(first_word)) return false;
  bytes.remove_prefix(first_word.size());
  for (const char after_number : {' ', '\n'}) {
    const std::size_t digits = bytes.find_first_not_of("0123456789");
    if (digits == 0 || digits == std::string_view::npos || bytes[digits] != after_number) return false;
    bytes.remove_prefix(digits + 1);
  }
  return true;
}

Entry decode(std::string_view bytes) {
  if (!bytes.starts_with(mark())) fail(ErrorKind::file, "it is no entry of format version {}", format_version);
  std::string_view body = bytes.substr(0, bytes.size() - std::min(bytes.size(), digest_length));
  if (!body.starts_with(mark()) || !bytes.ends_with(digest(body))) {
    fail(ErrorKind::file, "its checksum is wrong, so it was cut short or changed");
  }
  body.remove_prefix(mark().size());
  std::size_t key_bytes = 0;
  const auto [end, error] = std::from_chars(body.data(), body.data() + body.size(), key_bytes);
  body.remove_prefix(end - body.data());
  if (error != std::errc{} || !body.starts_with('\n') || key_bytes >= body.size()) {
    fail(ErrorKind::file, "the length of its key is wrong");
  }
  return {body.substr(1, key_bytes), body.substr(1 + key_bytes)};
}

}  // namespace ricci::runtime
