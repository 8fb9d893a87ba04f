#include "runtime/base/build_id.hpp"

#include <link.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <string_view>

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/base/hash.hpp"

namespace ricci::runtime {
namespace {

using Segment = ElfW(Phdr);

/// Lies in the same file as the compiler.
constexpr char anchor = 0;

/// The build id among the notes of one segment, or nothing.
std::string_view find_build_note(const char* notes, const Segment& segment) {
  const std::int64_t alignment = segment.p_align == 8 ? 8 : 4;
  for (const char* note = notes; note < notes + segment.p_memsz;) {
    ElfW(Nhdr) header{};
    std::memcpy(&header, note, sizeof(header));
    const std::string_view owner(note + sizeof(header), header.n_namesz);
    const char* description = note + round_up(std::int64_t{sizeof(header)} + header.n_namesz, alignment);
    if (header.n_type == NT_GNU_BUILD_ID && owner.starts_with("GNU")) return {description, header.n_descsz};
    note = description + round_up(header.n_descsz, alignment);
  }
  return {};
}

std::string_view build_id_of(const dl_phdr_info& file) {
  for (const Segment& segment : std::span(file.dlpi_phdr, file.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view id = find_build_note(std::bit_cast<const char*>(file.dlpi_addr + segment.p_vaddr), segment);
    if (!id.empty()) return id;
  }
  return {};
}

bool holds(const dl_phdr_info& file, std::uintptr_t address) {
  return std::ranges::any_of(std::span(file.dlpi_phdr, file.dlpi_phnum), [&](const Segment& segment) {
    return segment.p_type == PT_LOAD && address - (file.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  });
}

}  // namespace

std::string build_id(const void* address) {
  struct Search {
    std::uintptr_t address;
    std::string_view id;
  } search{reinterpret_cast<std::uintptr_t>(address), {}};
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* data) {
        auto& [sought, id] = *static_cast<Search*>(data);
        if (holds(*file, sought)) id = build_id_of(*file);
        return 0;
      },
      &search);
  ensure(!search.id.empty(), "Ricci is linked with --build-id");
  return std::string(search.id);
}

const std::string& library_identity() {
  static const std::string& identity = *new std::string(digest(build_id(&anchor)));  // Outlives static objects.
  return identity;
}

}  // namespace ricci::runtime
