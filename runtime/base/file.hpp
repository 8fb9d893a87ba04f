#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace ricci::runtime {

/// An open file. Every failure is a file error whose message ends in the system's reason.
class File {
 public:
  /// Takes over the result of a call such as `open`, and throws if that failed.
  explicit File(int descriptor);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }

  /// Everything from the file's start.
  std::string read() const;

  void write(std::string_view bytes) const;

  /// Unlike the destructor, reports a failure, which on a network's file system may be that of an earlier write.
  void close();

 private:
  int descriptor_;
};

/// Throws a file error that puts a value of `errno` in words.
[[noreturn]] void fail_with(int error_number);

/// Does that if a system call returned a negative number.
void check_system_call(long result);

/// With all its parents. Throws a file error.
void make_folders(const std::filesystem::path& folder);

/// A file's next contents, under a temporary name beside it, so that readers see the old file or all of the new.
class Replacement {
 public:
  static constexpr auto owner_only = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;

  /// Starts an empty file. By default its permissions are those of any new one.
  explicit Replacement(std::filesystem::path path, std::optional<std::filesystem::perms> permissions = {});
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  /// Takes on as much as it can of the old file's owner, group, permissions, access lists and other extended
  /// attributes. Returns whether that was everything.
  bool imitate() const;

  /// Writes all the contents, and closes the file.
  Replacement& fill(const std::vector<std::string_view>& parts);

  /// Takes the place of whatever has the name, even a link. Without this call, nothing is left behind.
  void commit();
  std::error_code try_commit();

  /// Whether a file is named like the next contents of another.
  static bool is_temporary(const std::filesystem::path& path);

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;  ///< Empty once it has been renamed.
  File file_;
};

}  // namespace ricci::runtime
