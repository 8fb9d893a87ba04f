#include "cli/literal.hpp"

#include "cli/support.hpp"
#include "ricci/binding.hpp"

namespace ricci::cli {
namespace {

template <class T, class From>
T convert(From value) {
  if constexpr (Complex<T> && Complex<From>) {
    return T(value);
  } else if constexpr (Complex<T>) {
    return T(static_cast<T::value_type>(value));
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
  if (const auto large = parse_whole<std::uint64_t>(text); large > std::uint64_t{INT64_MAX}) return *large;
  const std::optional<Number> number = parse_number(text);
  if (!number || number->kind() == DType::boolean) return {};
  if (number->kind() == DType::i64) return std::get<std::int64_t>(number->value());
  if (number->kind() == DType::f64) return std::get<double>(number->value());
  return std::get<std::complex<double>>(number->value());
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
