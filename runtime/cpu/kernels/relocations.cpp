#include "runtime/cpu/kernels/relocations.hpp"

#include <cstddef>
#include <cstring>

namespace ricci::cpu {
namespace {

using Bytes = std::span<std::uint8_t>;

constexpr std::array<std::uint32_t, 2> x86_jump = {0x0002'25FF, 0xCCCC'0000};  // jmp [rip + 2]
constexpr std::array<std::uint32_t, 2> arm_jump = {0x5800'0050, 0xD61F'0200};  // ldr x16, 8; br x16

/// Puts the low bits of a value in a field of a little-endian word.
template <class Word = std::uint32_t>
bool set_field(Bytes place, std::uint64_t value, unsigned bits = 8 * sizeof(Word), unsigned first = 0) {
  if (place.size() < sizeof(Word)) return false;
  Word word = 0;
  std::memcpy(&word, place.data(), sizeof(word));
  const auto mask = static_cast<Word>(~std::uint64_t{0} >> (64 - bits) << first);
  word = (word & ~mask) | (static_cast<Word>(value << first) & mask);
  std::memcpy(place.data(), &word, sizeof(word));
  return true;
}

bool fits_signed(std::uint64_t value, unsigned bits) { return (value + (std::uint64_t{1} << (bits - 1))) >> bits == 0; }

bool relocate_x86(std::uint32_t type, Bytes place, const Referent& symbol, std::uint64_t addend) {
  const auto relative = [&](std::uintptr_t address) {
    const std::uint64_t distance = address + addend - reinterpret_cast<std::uintptr_t>(place.data());
    return fits_signed(distance, 32) && set_field(place, distance);
  };
  // clang-format off
  switch (type) {
    case R_X86_64_64: return set_field<std::uint64_t>(place, symbol.own + addend);
    case R_X86_64_PC32: return relative(symbol.own);
    case R_X86_64_PLT32: return relative(symbol.own) || relative(symbol.stub);
    case R_X86_64_GOTPCREL: case R_X86_64_GOTPCRELX: case R_X86_64_REX_GOTPCRELX: return relative(symbol.table_entry);
    default: return false;
  }
  // clang-format on
}

bool relocate_arm(std::uint32_t type, Bytes place, const Referent& symbol, std::uint64_t addend) {
  const auto here = reinterpret_cast<std::uintptr_t>(place.data());
  const auto relative = [&](std::uintptr_t address, unsigned bits, unsigned shift) {
    const std::uint64_t distance = address + addend - here;
    return fits_signed(distance, bits + shift) && set_field(place, distance >> shift, bits);
  };
  const auto page = [&](std::uintptr_t address) {
    const std::uint64_t pages = ((address + addend) >> 12) - (here >> 12);
    return fits_signed(pages, 21) && set_field(place, pages, 2, 29) && set_field(place, pages >> 2, 19, 5);
  };
  const auto within_page = [&](std::uintptr_t address, unsigned shift) {
    return set_field(place, ((address + addend) & 0xFFF) >> shift, 12, 10);
  };
  // clang-format off
  switch (type) {
    case R_AARCH64_ABS64: return set_field<std::uint64_t>(place, symbol.own + addend);
    case R_AARCH64_PREL32: return relative(symbol.own, 32, 0);
    case R_AARCH64_CALL26: case R_AARCH64_JUMP26: return relative(symbol.own, 26, 2) || relative(symbol.stub, 26, 2);
    case R_AARCH64_ADR_PREL_PG_HI21: return page(symbol.own);
    case R_AARCH64_ADR_GOT_PAGE: return page(symbol.table_entry);
    case R_AARCH64_ADD_ABS_LO12_NC: case R_AARCH64_LDST8_ABS_LO12_NC: return within_page(symbol.own, 0);
    case R_AARCH64_LDST16_ABS_LO12_NC: return within_page(symbol.own, 1);
    case R_AARCH64_LDST32_ABS_LO12_NC: return within_page(symbol.own, 2);
    case R_AARCH64_LDST64_ABS_LO12_NC: return within_page(symbol.own, 3);
    case R_AARCH64_LDST128_ABS_LO12_NC: return within_page(symbol.own, 4);
    case R_AARCH64_LD64_GOT_LO12_NC: return within_page(symbol.table_entry, 3);
    default: return false;
  }
  // clang-format on
}

}  // namespace

Referent write_stub(std::uint8_t* place, const void* address) {
  const Stub stub{own_machine == EM_X86_64 ? x86_jump : arm_jump, reinterpret_cast<std::uintptr_t>(address)};
  std::memcpy(place, &stub, sizeof(stub));
  const auto start = reinterpret_cast<std::uintptr_t>(place);
  return {stub.address, start, start + offsetof(Stub, address)};
}

bool relocate(std::uint32_t type, Bytes place, const Referent& symbol, std::int64_t addend) {
  return (own_machine == EM_X86_64 ? relocate_x86 : relocate_arm)(type, place, symbol,
                                                                  static_cast<std::uint64_t>(addend));
}

}  // namespace ricci::cpu
