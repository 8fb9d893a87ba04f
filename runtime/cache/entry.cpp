#include "runtime/cache/entry.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <fstream>

#include "compiler/support/fail.hpp"
#include "runtime/base/hash.hpp"

namespace ricci::runtime {
namespace {

constexpr int format_version = 1;

constexpr std::string_view first_word = "ricci ";

std::string mark() { return fmt::format("{}{} ", first_word, format_version); }

/// The length that the first line gives; 0 if there is no such line.
std::size_t key_length(std::string_view bytes) {
  std::size_t length = 0;
  if (!bytes.starts_with(mark()) || !starts_as_entry(bytes)) return 0;
  bytes.remove_prefix(mark().size());
  std::from_chars(bytes.data(), bytes.data() + bytes.size(), length);
  return length;
}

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

std::string_view key_in(std::string_view bytes) { return bytes.substr(bytes.find('\n') + 1, key_length(bytes)); }

std::string read_key(const std::filesystem::path& path, std::uintmax_t bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string line(max_first_line_bytes, '\0');
  file.getline(line.data(), std::ssize(line));
  std::string key(std::min<std::uintmax_t>(key_length(line.substr(0, line.find('\0')) + '\n'), bytes), '\0');
  return file.read(key.data(), std::ssize(key)) ? key : "";
}

Entry decode(std::string_view bytes) {
  if (!bytes.starts_with(mark())) fail(ErrorKind::file, "it is no entry of format version {}", format_version);
  std::string_view body = bytes.substr(0, bytes.size() - std::min(bytes.size(), digest_length));
  if (!body.starts_with(mark()) || !bytes.ends_with(digest(body))) {
    fail(ErrorKind::file, "its checksum is wrong, so it was cut short or changed");
  }
  const std::string_view key = key_in(body);
  if (key.empty() || key.size() != key_length(body)) fail(ErrorKind::file, "the length of its key is wrong");
  return {key, {key.end(), body.end()}};
}

}  // namespace ricci::runtime
