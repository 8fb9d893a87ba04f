#include "runtime/cuda/driver/locate.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/support/fail.hpp"
#include "runtime/base/hash.hpp"

namespace ricci::cuda {
namespace {

namespace fs = std::filesystem;

/// A file's bytes, of which only those that are looked at are read. Empty if it cannot be opened.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    const auto size = static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END));
    const void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data != MAP_FAILED) bytes_ = {static_cast<const char*>(data), size};
    close(descriptor);
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  }

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// The record that starts at `offset`; zeros where that is past the end.
template <class Record>
Record record_at(std::string_view bytes, std::size_t offset) {
  Record record{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
  return record;
}

/// A library's first page has the size of each segment, and its notes have the linker's hash of the contents.
std::optional<LibraryFile> library_at(const fs::path& path) {
  const MappedFile file(path);
  const std::string_view bytes = file.bytes();
  if (!bytes.starts_with(ELFMAG)) return std::nullopt;
  std::string telling(bytes.substr(0, 4096));
  const auto header = record_at<ElfW(Ehdr)>(bytes, 0);
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = record_at<ElfW(Phdr)>(bytes, header.e_phoff + (index * header.e_phentsize));
    if (segment.p_type != PT_NOTE || segment.p_offset > bytes.size()) continue;
    telling += bytes.substr(segment.p_offset, segment.p_filesz);
  }
  return LibraryFile{path, runtime::digest(telling)};
}

/// Its file's name may go on with the rest of its version.
fs::path loaded_path(std::string_view name) {
  struct Search {
    std::string_view name;
    fs::path found;
  } search{name, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        auto& [sought, found] = *static_cast<Search*>(data);
        const std::string_view path = object->dlpi_name;
        if (path.substr(path.rfind('/') + 1).starts_with(sought)) found = path;
        return found.empty() ? 0 : 1;
      },
      &search);
  return search.found;
}

std::vector<fs::path> search_path() {
  static constexpr char anchor = 0;
  Dl_info symbol{};
  void* self = nullptr;
  Dl_serinfo size{};
  ensure(dladdr1(&anchor, &symbol, &self, RTLD_DL_LINKMAP) != 0 && dlinfo(self, RTLD_DI_SERINFOSIZE, &size) == 0,
         "the dynamic loader knows Ricci's search path");
  std::vector<Dl_serinfo> room((size.dls_size / sizeof size) + 1, size);  // The list runs on past its struct.
  dlinfo(self, RTLD_DI_SERINFO, room.data());
  std::vector<fs::path> folders;
  for (const Dl_serpath& entry : std::span(&room[0].dls_serpath[0], size.dls_cnt)) folders.emplace_back(entry.dls_name);
  return folders;
}

/// The cache that ldconfig writes has a header, entries in order of preference, and the strings that they point to.
fs::path cached_path(std::string_view name) {
  constexpr std::size_t header_bytes = 48;
  constexpr std::size_t entry_bytes = 24;
  constexpr std::string_view magic = "glibc-ld.so.cache1.1";
  const MappedFile file("/etc/ld.so.cache");
  const std::size_t start = file.bytes().find(magic);
  if (start == std::string_view::npos) return {};

  const std::string_view cache = file.bytes().substr(start);
  const auto number_at = [&](std::size_t offset) -> std::size_t { return record_at<std::uint32_t>(cache, offset); };
  const auto text_at = [&](std::size_t offset) {
    const std::string_view rest = cache.substr(std::min(number_at(offset), cache.size()));
    return rest.substr(0, rest.find('\0'));
  };
  const std::size_t end = std::min(header_bytes + (number_at(magic.size()) * entry_bytes), cache.size());
  for (std::size_t entry = header_bytes; entry < end; entry += entry_bytes) {
    if (text_at(entry + 4) == name) return text_at(entry + 8);
  }
  return {};
}

}  // namespace

std::optional<LibraryFile> locate_library(std::string_view name, const fs::path& fallback) {
  if (std::optional<LibraryFile> file = library_at(loaded_path(name))) return file;
  for (const fs::path& folder : search_path()) {
    if (std::optional<LibraryFile> file = library_at(folder / name)) return file;
  }
  if (std::optional<LibraryFile> file = library_at(cached_path(name))) return file;
  return library_at(fallback / name);
}

}  // namespace ricci::cuda
