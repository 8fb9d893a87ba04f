#include "reference/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <type_traits>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::reference {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "a long double must hold every 64-bit integer");

/// Calls `visit` with a value of the C++ type that stores `type`.
template <class Visit>
auto with_storage(DType type, const Visit& visit) {
  // clang-format off
  switch (type) {
    case DType::boolean: return visit(bool{});
    case DType::i8: return visit(std::int8_t{});
    case DType::i16: return visit(std::int16_t{});
    case DType::i32: return visit(std::int32_t{});
    case DType::i64: return visit(std::int64_t{});
    case DType::u8: return visit(std::uint8_t{});
    case DType::u16: return visit(std::uint16_t{});
    case DType::u32: return visit(std::uint32_t{});
    case DType::u64: return visit(std::uint64_t{});
    case DType::e4m3: return visit(Float8E4M3{});
    case DType::e5m2: return visit(Float8E5M2{});
    case DType::f16: return visit(Float16{});
    case DType::bf16: return visit(BFloat16{});
    case DType::f32: return visit(float{});
    case DType::f64: return visit(double{});
    case DType::c64: return visit(std::complex<float>{});
    case DType::c128: return visit(std::complex<double>{});
  }
  // clang-format on
  fail(ErrorKind::internal, "unknown element type");
}

template <class T>
constexpr bool is_narrow = ir::is_narrow_float(dtype_of<T>);

/// Rounds so that rounding again, to a much narrower type, gives what rounding once would.
double round_to_odd(long double value) {
  const auto nearest = static_cast<double>(value);
  if (nearest == value || !std::isfinite(nearest) || std::bit_cast<std::uint64_t>(nearest) % 2 == 1) return nearest;
  return std::nexttoward(nearest, value);
}

template <class T>
Wide widen(T stored) {
  if constexpr (is_narrow<T>) {
    return static_cast<float>(stored);
  } else {
    return Wide(stored);
  }
}

/// Integers wrap, and floats round to nearest.
template <class T>
T narrow(Wide value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value != Wide();
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(to_bits(value.real()));
  } else if constexpr (is_narrow<T>) {
    return T(round_to_odd(value.real()));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

template <class Visit>
void for_each_offset(const Spec& spec, const Visit& visit) {
  const Strides strides = ir::strides_of(spec);
  for_each_position(spec.shape, [&](const Shape& position) {
    visit(std::inner_product(position.begin(), position.end(), strides.begin(), std::int64_t{0}));
  });
}

}  // namespace

std::uint64_t to_bits(long double whole) {
  if (std::abs(whole) < 0x1p63L) return static_cast<std::uint64_t>(static_cast<std::int64_t>(whole));
  if (!std::isfinite(whole)) return 0;
  const auto magnitude = static_cast<std::uint64_t>(std::fmod(std::abs(whole), 0x1p64L));
  return whole < 0 ? -magnitude : magnitude;
}

long double from_bits(std::uint64_t bits, DType type) {
  const std::size_t unused = 64 - 8 * size_of(type);
  if (ir::class_of(type) == ir::TypeClass::unsigned_integer) return static_cast<long double>(bits << unused >> unused);
  return static_cast<long double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

Wide load(DType type, const void* data, std::int64_t offset) {
  return with_storage(type, [&]<class T>(T stored) {
    std::memcpy(&stored, static_cast<const T*>(data) + offset, sizeof(T));
    return widen(stored);
  });
}

std::vector<Wide> read(const Operand& tensor) {
  std::vector<Wide> values;
  values.reserve(static_cast<std::size_t>(ir::element_count(tensor.spec.shape)));
  for_each_offset(tensor.spec,
                  [&](std::int64_t offset) { values.push_back(load(tensor.spec.dtype, tensor.data, offset)); });
  return values;
}

void write(const Spec& spec, void* data, std::span<const Wide> values) {
  ensure(std::ssize(values) == ir::element_count(spec.shape), "there is a value for each element");
  with_storage(spec.dtype, [&]<class T>(T) {
    auto value = values.begin();
    for_each_offset(spec, [&](std::int64_t offset) {
      const T stored = narrow<T>(*value++);
      std::memcpy(static_cast<T*>(data) + offset, &stored, sizeof(T));
    });
  });
}

Wide convert(Wide value, DType from, DType to) {
  return with_storage(to, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      if (ir::class_of(from) >= ir::TypeClass::floating) {
        value = std::clamp<long double>(value.real(), std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
      }
    }
    return widen(narrow<T>(value));
  });
}

}  // namespace ricci::reference
