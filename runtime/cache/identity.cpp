#include "runtime/cache/identity.hpp"

#include <link.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <string_view>
#include <typeinfo>

#include "codegen/cuda/generate.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/base/key.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/recipe/recipe.hpp"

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

/// The hash that the linker took of the library or program in which `address` lies.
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

}  // namespace

const std::string& builder_identity(std::string_view target) {
  // These outlive the user's static objects.
  static const std::string& library = *new std::string(digest(build_id(&anchor)));
  if (target != cpu_target) return library;
  const cpu::Module& backend = cpu::load_module();
  static const std::string& with_module =
      *new std::string(digest(library + build_id(&typeid(backend)) + backend.identity()));
  return with_module;
}

const std::string& kernel_library_identity() {
  static const std::string& identity = *new std::string([] {
    Key library;
    for (const cuda::DeviceHeader& header : cuda::device_headers()) {
      library.add_list(std::string_view(header.name)).add_list(std::string_view(header.text));
    }
    return digest(library.bytes());
  }());
  return identity;
}

}  // namespace ricci::runtime
