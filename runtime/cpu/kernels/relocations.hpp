// What linking depends on in the architecture: the relocations that its ELF ABI has for the small code model.
#pragma once

#include <elf.h>

#include <array>
#include <cstdint>
#include <span>

namespace ricci::cpu {

#ifdef __x86_64__
inline constexpr Elf64_Half own_machine = EM_X86_64;
#else
inline constexpr Elf64_Half own_machine = EM_AARCH64;
#endif

/// Code that jumps to the address after it, which is also the symbol's entry in the global offset table.
struct Stub {
  std::array<std::uint32_t, 2> jump;
  std::uintptr_t address;
};

/// The addresses that a relocation may take of a symbol.
struct Referent {
  std::uintptr_t own;
  std::uintptr_t stub;
  std::uintptr_t table_entry;
};

Referent write_stub(std::uint8_t* place, const void* address);

/// Patches the start of `place`. False if the type is not known, or the value does not fit.
bool relocate(std::uint32_t type, std::span<std::uint8_t> place, const Referent& symbol, std::int64_t addend);

}  // namespace ricci::cpu
