#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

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

/// Writes the parts under a temporary name and renames that, so that readers see the old file or all of the new.
/// By default the permissions are those of any new file.
void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                  std::optional<std::filesystem::perms> permissions);

}  // namespace ricci::runtime
