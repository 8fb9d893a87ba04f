#include <array>
#include <charconv>
#include <utility>

#include "compiler/support/fail.hpp"
#include "ricci/binding.hpp"

namespace ricci {
namespace {

/// Takes a number, which may have a sign, off the front of the text.
template <class T>
std::optional<T> take(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(end - text.data());
  return error == std::errc{} ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  std::string_view rest = text;
  if (const auto integer = take<std::int64_t>(rest);
      rest.empty() && text.find_first_of("0123456789") != std::string_view::npos) {
    if (integer) return *integer;
    fail(ErrorKind::limit, "the number {0} does not fit 64 bits with a sign; write {0}.0 for a floating-point number",
         text);
  }
  rest = text;
  const std::optional<double> first = take<double>(rest);
  if (!first) return {};
  if (rest.empty()) return *first;
  const bool has_real_part = rest.starts_with('+') || rest.starts_with('-');
  const std::optional<double> imaginary = has_real_part ? take<double>(rest) : first;
  if (!imaginary || (rest != "i" && rest != "j")) return {};
  return std::complex(has_real_part ? *first : 0, *imaginary);
}

DType Number::kind() const noexcept {
  constexpr std::array kinds = {DType::boolean, DType::i64, DType::f64, DType::c128};
  return kinds[value_.index()];
}

std::int64_t Number::to_signed(std::uint64_t value) {
  if (!std::in_range<std::int64_t>(value)) {
    fail(ErrorKind::limit, "the number {} is past 2^63 - 1: give it as a u64 tensor of rank 0", value);
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace ricci
