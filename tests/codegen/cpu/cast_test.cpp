#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/ir/types.hpp"
#include "tests/codegen/cpu/harness.hpp"
#include "tests/support/catch.hpp"

namespace ricci::cpu::testing {
namespace {

bool identical(long double left, long double right) {
  return std::isnan(left) ? std::isnan(right) : left == right && std::signbit(left) == std::signbit(right);
}

/// Random bits, then numbers on and beside the ties and the limits of every narrower type.
Bytes hard_values(DType type) {
  Random random(1);
  Bytes bytes(509 * size_of(type));
  std::ranges::generate(bytes, [&] { return static_cast<unsigned char>(random()); });

  const long double infinity = std::numeric_limits<long double>::infinity();
  std::vector<Wide> values{0.0L, -0.0L, infinity, -infinity, std::numeric_limits<long double>::quiet_NaN()};
  for (const int exponent :
       {-134, -133, -127, -25, -24, -17, -15, -10, -7, -1, 7, 8, 15, 16, 31, 32, 53, 62, 63, 64, 127}) {
    for (const long double tie : {1.0L, 1.5L, 1.0625L, 1.125L, 1.8125L, 1.875L, 1 + 0x1p-8L, 1 + 0x3p-8L, 1 + 0x1p-11L,
                                  1 + 0x3p-11L, 1 + 0x1p-24L, 2 - 0x1p-8L, 2 - 0x1p-11L}) {
      for (const long double nudge : {0.0L, 0x1p-23L, -0x1p-23L, 0x1p-31L, 0x1p-52L, -0x1p-52L, 0x1p-62L, -0x1p-62L}) {
        values.emplace_back(std::ldexp(tie + nudge, exponent));
        values.push_back(-values.back());
      }
    }
  }
  for (Wide& value : values) value = reference::convert(value.real(), DType::f64, type);
  const Bytes tail = encode(type, values);
  bytes.insert(bytes.end(), tail.begin(), tail.end());
  return bytes;
}

void check_cast(DType from, DType to, Bytes input) {
  const std::vector<Wide> values = decode(from, input);
  ir::Kernel kernel = kernel_over({std::ssize(values)});
  add_store(kernel, {{1}}, ir::cast(add_load(kernel, from, {{1}}), to));
  Bytes output(values.size() * size_of(to));
  Compiled(kernel).run({input.data(), output.data()});

  const std::vector<Wide> results = decode(to, output);
  const auto right = [&](Wide value, Wide result) {
    const Wide expected = reference::convert(value, from, to);
    return identical(expected.real(), result.real()) && identical(expected.imag(), result.imag());
  };
  const auto [value, result] = std::ranges::mismatch(values, results, right);
  if (value != values.end()) FAIL(to_string(from) << " to " << to_string(to) << ": " << *value << " gave " << *result);
  if (to == DType::boolean) CHECK(std::ranges::max(output) == 1);
}

TEST_CASE("every cast on the CPU gives the host's result", "[cpu]") {
  for (int index = 0; index < type_count; ++index) {
    const auto from = static_cast<DType>(index);
    const Bytes input = hard_values(from);
    for (int to = 0; to < type_count; ++to) {
      if (ir::can_cast(from, static_cast<DType>(to))) check_cast(from, static_cast<DType>(to), input);
    }
  }
}

TEST_CASE("every 16-bit float converts rightly on the CPU", "[cpu]") {
  std::vector<Wide> patterns(1 << 16);
  for (std::size_t bits = 0; bits < patterns.size(); ++bits) patterns[bits] = static_cast<long double>(bits);
  const Bytes input = encode(DType::u16, patterns);
  for (const DType from : {DType::f16, DType::bf16}) {
    for (const DType to : {DType::f16, DType::bf16, DType::f32, DType::boolean}) check_cast(from, to, input);
  }
}

}  // namespace
}  // namespace ricci::cpu::testing
