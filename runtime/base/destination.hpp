#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/base/file.hpp"

namespace ricci::runtime {

/// What a path that a user gave leads to, once its links are followed.
struct Place {
  std::filesystem::path path;

  /// A pipe, a device, or a descriptor such as /dev/stdout: it is written to, and never replaced.
  bool is_stream = false;
};

/// The file need not exist yet. Throws a file error if it cannot.
Place find_place(const std::filesystem::path& given);

/// New contents for a file that a user named, made ready so that little can fail any more, but not yet to be seen.
/// Nothing else about the file changes: not its links, its owner or its permissions. Every failure is a file error.
class Destination {
 public:
  /// From the likeliest to fail in `commit`, to the least.
  enum class Method { stream, overwrite, rename };

  /// The parts are borrowed until `commit`.
  Destination(Place place, std::vector<std::string_view> parts);

  const Place& place() const { return place_; }
  Method method() const;

  void commit();

 private:
  bool make_stand_in();
  void reserve(const File& file) const;
  void overwrite() const;

  Place place_;
  std::vector<std::string_view> parts_;
  std::optional<Replacement> replacement_;
};

}  // namespace ricci::runtime
