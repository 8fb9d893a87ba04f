#pragma once

#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "ricci/ricci.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"

/// One body, which gets a `device`, as a test on the CPU and a test on a GPU.
#define DEVICE_TEST_CASE(function, name)                                          \
  void function(Device device);                                                   \
  TEST_CASE(name " (cpu)", "[runtime]") { function(test::cpu_device()); }         \
  TEST_CASE(name " (cuda)", "[runtime][cuda]") { function(test::cuda_device()); } \
  void function(Device device)

/// Expects an error of one kind whose message holds `words`.
#define CHECK_REFUSED(expression, error_kind, words)         \
  do {                                                       \
    try {                                                    \
      (void)(expression);                                    \
      FAIL_CHECK(#expression " was accepted");               \
    } catch (const ::ricci::Error& error) {                  \
      INFO(#expression " says: " << error.what());           \
      CHECK(error.kind() == ::ricci::ErrorKind::error_kind); \
      CHECK(::ricci::test::mentions(error.what(), words));   \
    }                                                        \
  } while (false)

namespace ricci::test {

using Floats = std::vector<float>;

inline bool mentions(std::string_view text, std::string_view words) { return text.find(words) != std::string::npos; }

/// 0, 1, 2 and so on, in row-major order.
inline Tensor counting(Shape shape, Device device = Device::cpu(), Stream stream = {}) {
  Floats values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  std::iota(values.begin(), values.end(), 0.0F);
  return Tensor::from_values(values, std::move(shape), device, stream);
}

}  // namespace ricci::test
