#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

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

/// Throws a file error, with `errno` in words, if a system call returned a negative number.
void check_system_call(long result);

/// With all its parents. Throws a file error.
void make_folders(const std::filesystem::path& folder);

/// A file's next contents, under a temporary name beside it, so that readers see the old file or all of the new.
class Replacement {
 public:
  /// By default the permissions are those of any new file.
  Replacement(std::filesystem::path path, std::initializer_list<std::string_view> parts,
              std::optional<std::filesystem::perms> permissions);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  /// Takes the file's place. Without this call, nothing is left behind.
  void commit();

  /// Whether a file is named like the next contents of another.
  static bool is_temporary(const std::filesystem::path& path);

 private:
  explicit Replacement(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
  std::filesystem::path temporary_;  ///< Empty unless it exists.
};

}  // namespace ricci::runtime
