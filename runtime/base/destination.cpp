#include "runtime/base/destination.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "ricci/error.hpp"

namespace ricci::runtime {
namespace {

namespace fs = std::filesystem;

/// The links in such a folder stand for open files, whatever names those have by now.
bool holds_descriptors(const fs::path& folder) {
  return folder.string().starts_with("/proc/") && folder.filename() == "fd";
}

/// One of this process's descriptors is shared, since to open it anew would lose its position.
int open_stream(const fs::path& path) {
  const bool is_own = path.string().starts_with("/proc/" + std::to_string(getpid()) + '/');
  if (is_own && holds_descriptors(path.parent_path())) return fcntl(std::stoi(path.filename()), F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
}

off_t total_size(const std::vector<std::string_view>& parts) {
  std::size_t bytes = 0;
  for (const std::string_view part : parts) bytes += part.size();
  return static_cast<off_t>(bytes);
}

}  // namespace

Place find_place(const fs::path& given) try {
  if (given.empty()) fail_with(ENOENT);
  const fs::file_status status = fs::status(given);  // It throws if links form a cycle.
  if (fs::is_directory(status)) fail_with(EISDIR);
  for (fs::path path = fs::absolute(given);; path = path.parent_path() / fs::read_symlink(path)) {
    path = fs::canonical(path.parent_path()) / path.filename();
    if (!fs::is_symlink(path)) return {path, fs::is_other(status)};
    if (holds_descriptors(path.parent_path())) return {path, true};
  }
} catch (const fs::filesystem_error& error) {
  fail_with(error.code().value());
}

Destination::Destination(Place place, std::vector<std::string_view> parts)
    : place_(std::move(place)), parts_(std::move(parts)) {
  if (place_.is_stream) return;
  const int descriptor = open(place_.path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0 && errno == ENOENT) {
    replacement_.emplace(place_.path).fill(parts_);
    return;
  }
  const File old(descriptor);
  struct stat status{};
  check_system_call(fstat(descriptor, &status));
  if ((status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) fail_with(EACCES);  // The system would let root.
  if (status.st_nlink == 1 && make_stand_in()) {
    replacement_->fill(parts_);
  } else {
    reserve(old);
  }
}

/// There is none if the folder takes no new file, or if this user cannot make one just like the old.
bool Destination::make_stand_in() try {
  if (replacement_.emplace(place_.path, Replacement::owner_only).imitate()) return true;
  replacement_.reset();
  return false;
} catch (const Error&) {
  return false;
}

/// A write in place cannot be taken back, so a lack of room must show before it starts.
void Destination::reserve(const File& file) const {
  const off_t bytes = total_size(parts_);
  rlimit limit{};
  check_system_call(getrlimit(RLIMIT_FSIZE, &limit));
  if (std::cmp_greater(bytes, limit.rlim_cur)) fail_with(EFBIG);
  if (fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, 0, bytes) < 0 && errno != EOPNOTSUPP) fail_with(errno);
}

void Destination::overwrite() const {
  File file(open(place_.path.c_str(), O_WRONLY | O_CLOEXEC));
  reserve(file);
  for (const std::string_view part : parts_) file.write(part);
  check_system_call(ftruncate(file.descriptor(), total_size(parts_)));
  file.close();
}

Destination::Method Destination::method() const {
  if (place_.is_stream) return Method::stream;
  return replacement_ ? Method::rename : Method::overwrite;
}

void Destination::commit() {
  if (place_.is_stream) {
    const File file(open_stream(place_.path));
    for (const std::string_view part : parts_) file.write(part);
    return;
  }
  const std::error_code error = replacement_ ? replacement_->try_commit() : std::error_code();
  // A file that is a mount point, as a container's may be, shows it only now.
  if (!replacement_ || error == std::errc::device_or_resource_busy) {
    overwrite();
  } else if (error) {
    fail_with(error.value());
  }
}

}  // namespace ricci::runtime
