#pragma once

#include <fmt/core.h>

#include <charconv>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ricci/dtype.hpp"
#include "ricci/error.hpp"

namespace ricci::cli {

/// Reports a mistake of the user's.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(ErrorKind::argument, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// A UTF-8 file or pipe, without its byte-order mark and with "\n" for every line end.
std::string read_text(const std::filesystem::path& path);

/// The same, for a file that is to hold `what`, such as "order", and so may not be blank.
std::string read_filled(const std::filesystem::path& path, std::string_view what);

/// Writes to standard output and flushes it.
void print(std::string_view text);

std::string_view trim(std::string_view text);

/// The pieces between separators: always one more than there are separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The value, if the whole text is a `T`.
template <class T>
std::optional<T> parse_whole(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

template <class T>
concept Complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

/// Calls `function` with a zero of the C++ type that holds `dtype`.
template <class Function>
auto with_element_type(DType dtype, const Function& function) {
  // clang-format off
  switch (dtype) {
    case DType::boolean: return function(bool{});
    case DType::i8: return function(std::int8_t{});
    case DType::i16: return function(std::int16_t{});
    case DType::i32: return function(std::int32_t{});
    case DType::i64: return function(std::int64_t{});
    case DType::u8: return function(std::uint8_t{});
    case DType::u16: return function(std::uint16_t{});
    case DType::u32: return function(std::uint32_t{});
    case DType::u64: return function(std::uint64_t{});
    case DType::e4m3: return function(Float8E4M3{});
    case DType::e5m2: return function(Float8E5M2{});
    case DType::f16: return function(Float16{});
    case DType::bf16: return function(BFloat16{});
    case DType::f32: return function(float{});
    case DType::f64: return function(double{});
    case DType::c64: return function(std::complex<float>{});
    case DType::c128: break;
  }
  // clang-format on
  return function(std::complex<double>{});
}

inline bool is_complex(DType dtype) { return dtype == DType::c64 || dtype == DType::c128; }

/// Whether the type is bool or an integer.
inline bool is_integral(DType dtype) {
  return with_element_type(dtype, []<class T>(T) { return std::is_integral_v<T>; });
}

}  // namespace ricci::cli
