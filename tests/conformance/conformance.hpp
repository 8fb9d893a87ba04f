// What every back end must do, through the public interface.
#pragma once

#include "ricci/ricci.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"

#define RICCI_JOIN(left, right) left##right
#define RICCI_NUMBERED(name, number) RICCI_JOIN(name, number)

/// Opens a body that has a `device`, and runs it as two test cases: on the CPU, and on the first CUDA device.
#define RICCI_CONFORMANCE_TEST(name, tags)                            \
  void RICCI_NUMBERED(conform_, __LINE__)(::ricci::Device device);    \
  TEST_CASE(name " (CPU)", "[conformance][cpu]" tags) {               \
    RICCI_NUMBERED(conform_, __LINE__)(::ricci::test::cpu_device());  \
  }                                                                   \
  TEST_CASE(name " (CUDA)", "[conformance][cuda]" tags) {             \
    RICCI_NUMBERED(conform_, __LINE__)(::ricci::test::cuda_device()); \
  }                                                                   \
  void RICCI_NUMBERED(conform_, __LINE__)(::ricci::Device device)

namespace ricci::test {

inline bool is_emulated(Device device) { return device.kind() == DeviceKind::cuda && emulated(); }

}  // namespace ricci::test
