#include "runtime/file.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "ricci/error.hpp"

namespace ricci::runtime {

void check_system_call(long result) {
  if (result < 0) throw Error(ErrorKind::file, std::generic_category().message(errno));
}

File::File(int descriptor) : descriptor_(descriptor) { check_system_call(descriptor); }

File::~File() { close(descriptor_); }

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
    check_system_call(count);
    bytes.remove_prefix(count);
  }
}

}  // namespace ricci::runtime
