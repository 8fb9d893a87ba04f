#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace ricci::emulator {

/// Something that would crash, hang or be undefined on a GPU.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void fault(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Fault(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Marks memory that nothing may read yet. Every floating-point type reads these bytes as NaN.
inline void poison(void* memory, std::size_t bytes) { std::memset(memory, 0xff, bytes); }

}  // namespace ricci::emulator
