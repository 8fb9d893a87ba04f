#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>

#include "compiler/support/fail.hpp"
#include "runtime/base/destination.hpp"
#include "runtime/base/environment.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/log.hpp"
#include "runtime/manifest/json.hpp"
#include "runtime/manifest/manifest.hpp"

namespace ricci::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view blanks = " \t\r\n";

/// The text with one more entry, and all else as its user left it. Nothing if it has that entry.
std::optional<std::string> with_entry(std::string text, const std::string& entry) {
  if (text.find_first_not_of(blanks) == std::string::npos) text = "[]";
  const nlohmann::json entries = parse_json(text);
  const auto is_entry = [](const nlohmann::json& item) { return item.contains("expr") && item.contains("inputs"); };
  if (!entries.is_array() || !std::ranges::all_of(entries, is_entry)) {
    fail(ErrorKind::file, "it holds something other than a manifest");
  }
  if (std::ranges::count(entries, parse_json(entry)) > 0) return std::nullopt;
  text.resize(text.find_last_not_of(blanks, text.rfind(']') - 1) + 1);
  text += fmt::format("{}\n  {}\n]\n", entries.empty() ? "" : ",", entry);
  if (text.size() > max_json_bytes) {
    fail(ErrorKind::limit, "it would pass the limit of {} MiB for a manifest", max_json_bytes >> 20);
  }
  return text;
}

void add_entry(const fs::path& given, const std::string& entry) {
  const Place place = find_place(given);
  if (place.is_stream) fail(ErrorKind::file, "it is a pipe, a device or a descriptor, and not a file's name");

  // The file is replaced by each writer, so threads and processes take turns by a lock on its folder.
  const File folder(open(place.path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(folder.descriptor(), LOCK_EX);  // A file system with no locks still serves one writer.
  const std::string text = fs::exists(place.path) ? File(open(place.path.c_str(), O_RDONLY | O_CLOEXEC)).read() : "";
  if (const std::optional<std::string> longer = with_entry(text, entry)) Destination(place, {*longer}).commit();
}

}  // namespace

void record(const Problem& problem) {
  const std::string_view path = environment("RICCI_RECORD");
  try {
    if (!path.empty()) add_entry(path, manifest_entry(problem));
  } catch (const std::runtime_error& error) {
    static std::atomic_flag has_warned;
    warn_once(has_warned, fmt::format("cannot record to {}: {}", path, error.what()));
  }
}

}  // namespace ricci::runtime
