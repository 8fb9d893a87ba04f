// The checker must not pass a wrong result, and the generator must reach what it claims to.
#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "compiler/ir/layout.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/tolerance.hpp"

namespace ricci::test {
namespace {

using reference::Wide;

/// Whether `actual` passes for a sum of four terms whose absolute values add up to `magnitude`.
bool passes(Wide actual, Wide expected, DType type, long double magnitude = 1, const Tolerance& tolerance = {}) {
  return compare(std::span(&actual, 1), type, {{type}, {expected}, {magnitude}, 4}, tolerance).empty();
}

TEST_CASE("results are held to the promised bound and no further", "[support]") {
  constexpr long double infinity = std::numeric_limits<long double>::infinity();
  CHECK(passes(1 + 8 * 0x1p-23L, 1, DType::f32));
  CHECK_FALSE(passes(1 + 9 * 0x1p-23L, 1, DType::f32));
  CHECK_FALSE(passes(1 + 0x1p-23L, 1, DType::f32, 1, {.whole_numbers = true}));
  CHECK(passes(1 + 0x1p-10L, 1, DType::f32, 1, {.precision = Precision::tf32}));
  CHECK_FALSE(passes(1 + 0x1p-40L, 1, DType::f64));
  CHECK(passes(1, 1 + 0x1p-12L, DType::f16));
  CHECK_FALSE(passes(1 + 0x1p-10L, 1 + 0x1p-12L, DType::f16));
  CHECK(passes(infinity, 70'000, DType::f16, 70'000));
  CHECK_FALSE(passes({1, 0x1p-15L}, 1, DType::c64));
  CHECK_FALSE(passes(std::nanl(""), 1, DType::f32));
  CHECK_FALSE(passes(std::nanl(""), infinity, DType::f32, infinity));
  CHECK_FALSE(passes(0x1p62L + 1, 0x1p62L, DType::i64, 0x1p62L));
}

TEST_CASE("the checker finds the plan of another expression wrong", "[support][cpu]") {
  const Device device = cpu_device();
  const Spec square{DType::f32, {8, 8}};
  const Problem problem{"ij,jk->ik", {square, square}};
  const auto transposed = [](const Problem& given, const Options& options) {
    return compile("ij,jk->ki", given.inputs, options);
  };
  CHECK(find_fault(problem, device).empty());
  CHECK(find_fault(problem, device, {transposed}).find("56 of 64 elements are wrong") != std::string::npos);
}

TEST_CASE("random problems have every feature", "[support]") {
  std::set<std::string> seen;
  const auto note = [&](const char* feature, bool present) {
    if (present) seen.insert(feature);
  };
  for (const Problem& problem : random_problems(0, 100)) {
    note("ellipsis", problem.expression.find("...") != std::string::npos);
    note("implicit output", problem.expression.find("->") == std::string::npos);
    note("overlap", problem.overlap.has_value());
    note("requested type", problem.dtype.has_value());
    note("mixed types", problem.inputs.front().dtype != problem.inputs.back().dtype);
    for (const Spec& input : problem.inputs) {
      note("rank 0", input.shape.empty());
      note("extent 0", ir::element_count(input.shape) == 0);
      note("zero stride", std::ranges::count(input.strides, 0) > 0);
      note("negative stride", ir::byte_range(input).begin < 0);
      note("loose alignment", input.alignment < size_of(input.dtype));
    }
  }
  CAPTURE(seen);
  CHECK(seen.size() == 10);
}

}  // namespace
}  // namespace ricci::test
