// Follows a generated source: exports its kernel, RICCI_ENTRY, and passes the compiler's checks on to the emulator.
#pragma once

#include "ptx.cuh"

#define RICCI_UNCHECKED __attribute__((no_sanitize("kernel-address", "alignment", "bounds")))
#define RICCI_HOOK extern "C" __attribute__((used)) RICCI_UNCHECKED void

// The calls that -fsanitize=kernel-address puts before each access.
#define RICCI_ACCESS_HOOKS(name, bytes, ...)                                                                \
  RICCI_HOOK __asan_load##name##_noabort(__VA_ARGS__) { ricci::ptx::machine.check_access(pointer, bytes); } \
  RICCI_HOOK __asan_store##name##_noabort(__VA_ARGS__) { ricci::ptx::machine.check_access(pointer, bytes); }
RICCI_ACCESS_HOOKS(1, 1, void* pointer)
RICCI_ACCESS_HOOKS(2, 2, void* pointer)
RICCI_ACCESS_HOOKS(4, 4, void* pointer)
RICCI_ACCESS_HOOKS(8, 8, void* pointer)
RICCI_ACCESS_HOOKS(16, 16, void* pointer)
RICCI_ACCESS_HOOKS(N, bytes, void* pointer, long bytes)
RICCI_HOOK __asan_handle_no_return() {}

namespace ricci::emulator {

/// `report` is a sanitizer's record of a failed check, which starts with the place in the source.
RICCI_UNCHECKED inline void trap(const char* cause, const void* report) {
  struct Place {
    const char* file;
    unsigned line;
  };
  const auto* place = static_cast<const Place*>(report);
  ptx::machine.trap(cause, place->file, place->line);
}

template <class Arguments>
RICCI_UNCHECKED void call(void (*kernel)(Arguments), void** parameters) {
  kernel(*static_cast<const Arguments*>(parameters[0]));
}

}  // namespace ricci::emulator

RICCI_HOOK __ubsan_handle_type_mismatch_v1_abort(void* report, void*) {
  ricci::emulator::trap("misaligned access", report);
}

RICCI_HOOK __ubsan_handle_out_of_bounds_abort(void* report, void*) {
  ricci::emulator::trap("array index out of bounds", report);
}

#define RICCI_OVERFLOW_HOOK(operation)                                        \
  RICCI_HOOK __ubsan_handle_##operation##_overflow_abort(void* report, ...) { \
    ricci::emulator::trap("signed overflow", report);                         \
  }
RICCI_OVERFLOW_HOOK(add)
RICCI_OVERFLOW_HOOK(sub)
RICCI_OVERFLOW_HOOK(mul)
RICCI_OVERFLOW_HOOK(negate)
RICCI_OVERFLOW_HOOK(divrem)

// The linker's names for the two ends of the shared object.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];
extern "C" [[gnu::visibility("hidden")]] const char _end[];

extern "C" [[gnu::visibility("default")]] const ricci::emulator::Entry ricci_entry = {
    RICCI_ENTRY_NAME,
    &ricci::ptx::machine,
    [](void** parameters) { ricci::emulator::call(RICCI_ENTRY, parameters); },
    ricci_max_threads,
    ricci_cluster,
    __ehdr_start,
    _end};
