#include "runtime/base/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <map>
#include <random>
#include <ranges>
#include <system_error>
#include <utility>

#include "ricci/error.hpp"

namespace ricci::runtime {
namespace {

constexpr std::string_view temporary_start = ".ricci-";
constexpr std::string_view temporary_end = ".tmp";
constexpr std::size_t temporary_digits = 16;

std::string draw_temporary_name() {
  std::random_device random;
  return fmt::format("{}{:08x}{:08x}{}", temporary_start, random(), random(), temporary_end);
}

using Attributes = std::map<std::string, std::string>;

/// A file's extended attributes, among which are its access lists. Nothing if one cannot be read.
std::optional<Attributes> read_attributes(const std::filesystem::path& path) {
  std::string names(XATTR_LIST_MAX, 0);
  const ssize_t length = listxattr(path.c_str(), names.data(), names.size());
  if (length < 0) return errno == ENOTSUP ? std::optional(Attributes()) : std::nullopt;
  names.resize(length);
  Attributes attributes;
  for (const auto characters : std::views::split(names, '\0')) {
    if (characters.empty()) continue;
    const std::string name(characters.begin(), characters.end());
    std::string value(XATTR_SIZE_MAX, 0);
    const ssize_t size = getxattr(path.c_str(), name.c_str(), value.data(), value.size());
    if (size < 0) return std::nullopt;
    attributes[name] = value.substr(0, size);
  }
  return attributes;
}

}  // namespace

void fail_with(int error_number) { throw Error(ErrorKind::file, std::generic_category().message(error_number)); }

void check_system_call(long result) {
  if (result < 0) fail_with(errno);
}

void make_folders(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Error(ErrorKind::file, error.message());
}

File::File(int descriptor) : descriptor_(descriptor) { check_system_call(descriptor); }

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::string File::read() const {
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (const ssize_t count = pread(descriptor_, chunk.data(), chunk.size(), static_cast<off_t>(bytes.size()))) {
    check_system_call(count);
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) {  // Whoever shares a pipe may have made it non-blocking.
      pollfd until_writable{descriptor_, POLLOUT, 0};
      poll(&until_writable, 1, -1);
      continue;
    }
    check_system_call(count);
    bytes.remove_prefix(count);
  }
}

void File::close() { check_system_call(::close(std::exchange(descriptor_, -1))); }

Replacement::Replacement(std::filesystem::path path, std::optional<std::filesystem::perms> permissions)
    : path_(std::move(path)),
      temporary_(path_.parent_path() / draw_temporary_name()),
      file_(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                 permissions ? static_cast<mode_t>(*permissions) : DEFFILEMODE)) {
  // Undoes the umask, on a file system that has modes.
  if (permissions) fchmod(file_.descriptor(), static_cast<mode_t>(*permissions));
}

Replacement::~Replacement() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

bool Replacement::imitate() const {
  struct stat old{};
  if (lstat(path_.c_str(), &old) < 0 || !S_ISREG(old.st_mode)) return false;
  const int file = file_.descriptor();
  const std::optional<Attributes> wanted = read_attributes(path_);
  // The folder's default access list has given it some already.
  for (const auto& [name, value] : read_attributes(temporary_).value_or(Attributes())) fremovexattr(file, name.c_str());
  for (const auto& [name, value] : wanted.value_or(Attributes())) {
    fsetxattr(file, name.c_str(), value.data(), value.size(), 0);
  }
  const bool has_group = fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
  const bool has_mode = fchmod(file, old.st_mode & ALLPERMS) == 0;
  const bool has_owner = fchown(file, old.st_uid, static_cast<gid_t>(-1)) == 0;
  return has_group && has_mode && has_owner && wanted && read_attributes(temporary_) == wanted;
}

Replacement& Replacement::fill(const std::vector<std::string_view>& parts) {
  for (const std::string_view part : parts) file_.write(part);
  file_.close();
  return *this;
}

std::error_code Replacement::try_commit() {
  std::error_code error;
  std::filesystem::rename(temporary_, path_, error);
  if (!error) temporary_.clear();
  return error;
}

void Replacement::commit() {
  if (const std::error_code error = try_commit()) fail_with(error.value());
}

bool Replacement::is_temporary(const std::filesystem::path& path) {
  const std::string stem = path.stem();
  return stem.starts_with(temporary_start) && stem.size() == temporary_start.size() + temporary_digits &&
         stem.find_first_not_of("0123456789abcdef", temporary_start.size()) == std::string::npos &&
         path.extension() == temporary_end;
}

}  // namespace ricci::runtime
