#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "ricci/dtype.hpp"
#include "ricci/spec.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// A plain number for index statements. Like a Python number in NumPy, it adapts to the tensors beside it.
class Number {
 public:
  using Value = std::variant<bool, std::int64_t, double, std::complex<double>>;

  /// Throws for an unsigned value past 2^63 - 1.
  template <std::integral T>
  Number(T value) {
    if constexpr (std::is_same_v<T, bool>) {
      value_ = value;
    } else if constexpr (std::is_signed_v<T>) {
      value_ = std::int64_t{value};
    } else {
      value_ = to_signed(value);
    }
  }

  template <std::floating_point T>
  Number(T value) : value_(static_cast<double>(value)) {}

  template <std::floating_point T>
  Number(std::complex<T> value) : value_(std::complex<double>(value)) {}

  /// `boolean`, `i64`, `f64` or `c128`.
  DType kind() const noexcept;

  const Value& value() const noexcept { return value_; }

 private:
  static std::int64_t to_signed(std::uint64_t value);

  Value value_;
};

/// Reads "true", "2", "-0.5", "1e-3", "inf", "3i" or "1+2i"; "j" may stand for "i". Other text gives nothing, but a
/// whole number that does not fit i64 is an error.
std::optional<Number> parse_number(std::string_view text);

/// What a name in index statements stands for in one run: `{"A", tensor}` or `{"alpha", 0.5}`.
struct Binding {
  Binding(std::string bound, Tensor tensor) : name(std::move(bound)), value(std::move(tensor)) {}
  Binding(std::string bound, Number number) : name(std::move(bound)), value(number) {}

  std::string name;
  std::variant<Tensor, Number> value;
};

/// What a name will stand for when a plan runs: `{"A", spec}`, or `{"alpha", 0.0}` for any number of that kind. The
/// value of an integer counts only if it stands in a subscript or a bound.
struct NamedSpec {
  NamedSpec(std::string bound, Spec spec) : name(std::move(bound)), value(std::move(spec)) {}
  NamedSpec(std::string bound, Number number) : name(std::move(bound)), value(number) {}

  std::string name;
  std::variant<Spec, Number> value;
};

}  // namespace ricci
#pragma GCC visibility pop
