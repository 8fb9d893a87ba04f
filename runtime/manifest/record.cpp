#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>

#include "compiler/support/fail.hpp"
#include "runtime/environment.hpp"
#include "runtime/file.hpp"
#include "runtime/log.hpp"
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
  if (!entries.is_array()) fail(ErrorKind::file, "it holds something other than a manifest");
  if (std::ranges::count(entries, parse_json(entry)) > 0) return std::nullopt;
  text.resize(text.find_last_not_of(blanks, text.rfind(']') - 1) + 1);
  return fmt::format("{}{}\n  {}\n]\n", text, entries.empty() ? "" : ",", entry);
}

void add_entry(const fs::path& given, const std::string& entry) {
  const fs::path path = fs::weakly_canonical(fs::absolute(given));

  // The file is replaced by each writer, so threads and processes take turns by a lock on its folder.
  const File folder(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(folder.descriptor(), LOCK_EX);  // A file system with no locks still serves one writer.
  const fs::file_status status = fs::status(path);
  if (exists(status) && !is_regular_file(status)) fail(ErrorKind::file, "it is not a regular file");
  const std::string text = exists(status) ? File(open(path.c_str(), O_RDONLY | O_CLOEXEC)).read() : "";
  if (const std::optional<std::string> longer = with_entry(text, entry)) {
    Replacement(path, {*longer}, exists(status) ? std::optional(status.permissions()) : std::nullopt).commit();
  }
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
