#include "compiler/frontend/syntax/literal.hpp"

#include <charconv>
#include <cstdint>
#include <limits>
#include <numbers>

#include "compiler/frontend/syntax/mistake.hpp"

namespace ricci::syntax {
namespace {

ir::Scalar real(double value) { return {DType::f64, ir::Constant{std::complex<double>(value)}}; }

template <class Number>
Number parse(std::string_view text, std::string_view complaint) {
  Number number{};
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    reject(ErrorKind::type, {text}, "{} {}", excerpt(text), complaint);
  }
  return number;
}

ir::Scalar number_of(std::string_view text) {
  if (text.find_first_of(".eEi") == std::string_view::npos) {
    const auto bits = static_cast<std::int64_t>(parse<std::uint64_t>(text, "fits no integer type: a float has a '.'"));
    return ir::constant(bits, bits < 0 ? DType::u64 : DType::i64);
  }
  const auto number = parse<double>(text, "is outside the range of f64");
  return text.ends_with('i') ? ir::Scalar{DType::c128, ir::Constant{std::complex<double>(0, number)}} : real(number);
}

}  // namespace

std::optional<ir::Scalar> literal_of(const Token& token) {
  if (token.kind == Token::Kind::number) return number_of(token.text);
  if (token.text == "true") return ir::constant(1, DType::boolean);
  if (token.text == "false") return ir::constant(0, DType::boolean);
  if (token.text == "inf") return real(std::numeric_limits<double>::infinity());
  if (token.text == "nan") return real(std::numeric_limits<double>::quiet_NaN());
  if (token.text == "pi") return real(std::numbers::pi);
  return std::nullopt;
}

}  // namespace ricci::syntax
