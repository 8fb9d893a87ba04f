#include "runtime/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "ricci/error.hpp"

namespace ricci::runtime {

void check_system_call(long result) {
  if (result < 0) throw Error(ErrorKind::file, std::generic_category().message(errno));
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
    if (count < 0 && errno == EINTR) continue;
    check_system_call(count);
    bytes.remove_prefix(count);
  }
}

void File::close() { check_system_call(::close(std::exchange(descriptor_, -1))); }

// Once the other constructor has returned, a failure here runs the destructor.
Replacement::Replacement(std::filesystem::path path, std::initializer_list<std::string_view> parts,
                         std::optional<std::filesystem::perms> permissions)
    : Replacement(std::move(path)) {
  std::random_device random;
  const std::filesystem::path temporary =
      path_.parent_path() / fmt::format(".ricci-{:08x}{:08x}.tmp", random(), random());
  const mode_t mode = permissions ? static_cast<mode_t>(*permissions) : DEFFILEMODE;
  File file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  temporary_ = temporary;
  if (permissions) fchmod(file.descriptor(), mode);  // Undoes the umask, on a file system that has modes.
  for (const std::string_view part : parts) file.write(part);
  file.close();
}

Replacement::~Replacement() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

bool Replacement::is_temporary(const std::filesystem::path& path) {
  return path.filename().string().starts_with(".ricci-") && path.extension() == ".tmp";
}

void Replacement::commit() {
  check_system_call(std::rename(temporary_.c_str(), path_.c_str()));
  temporary_.clear();
}

}  // namespace ricci::runtime
