#include "cli/literal.hpp"

#include "cli/support.hpp"

namespace ricci::cli {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

std::optional<Literal> parse_complex(std::string_view text) {
  if (!text.ends_with('i') && !text.ends_with('j')) return {};
  text.remove_suffix(1);
  double first = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), first);
  if (error != std::errc{}) return {};
  if (end == text.end()) return std::complex(0.0, first);
  if (*end != '+' && *end != '-') return {};
  if (const auto second = parse_whole<double>(without_plus({end, text.end()}))) return std::complex(first, *second);
  return {};
}

template <class T, class From>
T convert(From value) {
  if constexpr (Complex<T> && Complex<From>) {
    return T(value);
  } else if constexpr (Complex<T>) {
    return T(static_cast<typename T::value_type>(value));
  } else if constexpr (!std::is_integral_v<T> && !Complex<From>) {
    return static_cast<T>(static_cast<double>(value));
  } else if constexpr (std::is_integral_v<From> && !std::is_same_v<T, bool>) {
    if (std::in_range<T>(value)) return static_cast<T>(value);
    refuse("the number {} does not fit {}, the operands' type", value, to_string(dtype_of<T>));
  } else {
    throw Error(ErrorKind::internal, "internal error: a number was given a type of a lower kind");
  }
}

}  // namespace

std::optional<Literal> parse_literal(std::string_view text) {
  text = without_plus(text);
  if (const auto integer = parse_whole<std::int64_t>(text)) return *integer;
  if (const auto integer = parse_whole<std::uint64_t>(text)) return *integer;
  if (const auto real = parse_whole<double>(text)) {
    if (text.find_first_not_of("-0123456789") != std::string_view::npos) return *real;
    refuse("the number {0} does not fit 64 bits; write {0}.0 for a floating-point number", text);
  }
  return parse_complex(text);
}

DType adapt(const Literal& number, DType beside) {
  if (std::holds_alternative<std::complex<double>>(number)) {
    if (is_complex(beside)) return beside;
    return is_integral(beside) || beside == DType::f64 ? DType::c128 : DType::c64;
  }
  if (std::holds_alternative<double>(number)) return is_integral(beside) ? DType::f64 : beside;
  return beside == DType::boolean ? DType::i64 : beside;
}

Tensor to_tensor(const Literal& number, DType dtype) {
  Tensor tensor = Tensor::empty(dtype, {});
  with_element_type(dtype, [&]<class T>(T) {
    *static_cast<T*>(tensor.mutable_data()) = std::visit([](auto value) { return convert<T>(value); }, number);
  });
  return tensor;
}

}  // namespace ricci::cli
