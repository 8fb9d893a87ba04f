#pragma once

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

 private:
  int descriptor_;
};

/// Throws a file error, with `errno` in words, if a system call returned a negative number.
void check_system_call(long result);

}  // namespace ricci::runtime
