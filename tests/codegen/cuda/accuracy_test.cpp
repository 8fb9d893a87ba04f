// The promise of Precision::full, on data that is chosen to break it.
#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random.hpp"

namespace ricci::test {
namespace {

using Limits = std::numeric_limits<float>;

/// An element of "mk,nk->mn": which factor, its row or column, and its position in the sum.
struct Place {
  bool is_left;
  std::int64_t line;
  std::int64_t k;

  /// Depends on the arguments alone. It is at least 0 and below 1.
  static double noise(std::uint64_t a, std::uint64_t b) {
    std::uint64_t bits = (a * 0x9e3779b97f4a7c15 + b + 1) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 29) * 0x94d049bb133111eb;
    return static_cast<double>((bits ^ bits >> 32) >> 11) * 0x1p-53;
  }

  double noise(std::uint64_t salt) const { return noise(k * 8 + salt, line * 2 + (is_left ? 1 : 0)); }

  /// A random sign and significand, times 2^exponent.
  double scaled(int exponent) const { return std::ldexp((noise(0) < 0.5 ? -1 : 1) * (1 + 0.999 * noise(1)), exponent); }
};

int between(int low, int high, double fraction) { return low + static_cast<int>(fraction * (high - low + 1)); }

struct HardData {
  const char* name;
  std::function<double(Place)> value;
};

std::vector<HardData> hard_data() {
  return {
      {"exponents over the whole range, with products near 1",
       [](Place at) {
         const int exponent = between(-149, 127, Place::noise(at.k, 99));
         return at.scaled(at.is_left ? exponent : std::min(-exponent, 127));
       }},
      {"tiny values against large ones that the pieces can hold",
       [](Place at) {
         const bool is_tiny = at.is_left == (at.k % 2 == 0);
         return at.scaled(is_tiny ? between(-149, -100, at.noise(2)) : between(60, 88, at.noise(2)));
       }},
      {"each row and column at a scale of its own",
       [](Place at) { return at.scaled(between(-140, 50, Place::noise(at.line, at.is_left ? 1 : 2))); }},
      {"subnormals times large values",
       [](Place at) { return at.scaled(at.is_left ? between(-149, -127, at.noise(2)) : 80); }},
      {"products that underflow", [](Place at) { return at.scaled(between(-80, -62, at.noise(2))); }},
      {"the largest float",
       [](Place at) { return at.is_left ? std::copysign(Limits::max(), at.scaled(0)) : at.scaled(-24); }},
      {"one product that is the largest float",
       [](Place at) { return at.k > 0     ? 0
                             : at.is_left ? 1
                                          : std::copysign(Limits::max(), at.scaled(0)); }},
      {"products whose pieces overflow and cancel",
       [](Place at) { return std::ldexp(at.is_left && at.k % 16 >= 8 ? -1.5 : 1.5, 39); }},
      {"cancellation",
       [](Place at) {
         const double value = Place{at.is_left, at.line, at.k / 2}.scaled(10);
         return at.is_left && at.k % 2 == 1 ? -value * (1 + 0x1p-22) : value;
       }},
      {"significands that round worst in every piece",
       [](Place at) { return (at.k == 0 ? 1 : 0x1p-5) * (at.line % 2 == 0 ? 0x1.001ffep0 : 0x1.fffffep0); }},
      {"terms that are each just too small to count", [](Place at) { return at.k % 32 == 0 ? 1 : 0x1.69p-13; }},
      {"infinities, some of them against zeros",
       [](Place at) -> double {
         if (at.line % 5 == 1 && at.k == (at.is_left ? 0 : at.line))
           return std::copysign(Limits::infinity(), at.scaled(0));
         return at.line % 3 == 0 && at.k == 0 ? 0 : at.scaled(0);
       }},
      {"NaNs", [](Place at) { return at.line % 7 == 1 && at.k == at.line / 7 ? Limits::quiet_NaN() : at.scaled(0); }},
  };
}

Problem product_of(std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  return {.expression = "mk,nk->mn", .inputs = {{DType::f32, {rows, depth}}, {DType::f32, {columns, depth}}}};
}

Plan plan_for(const Problem& problem, Device device, const Method& method) {
  const Options options{.device = device};
  return method.make_plan ? method.make_plan(problem, options) : compile(problem.expression, problem.inputs, options);
}

void check_hard_data(const Problem& problem, Device device, const Method& method) {
  const std::int64_t depth = problem.inputs.front().shape.back();
  const Plan plan = plan_for(problem, device, method);
  for (const HardData& data : hard_data()) {
    INFO(data.name);
    check(problem, device,
          {.make_plan = [&](const Problem&, const Options&) { return plan; },
           .fill =
               [&](std::size_t input, std::int64_t position) {
                 return reference::Wide(data.value({input == 0, position / depth, position % depth}));
               }});
  }
}

/// On random data of one sign or of both, the error in norm is under twice that of a loop of multiply-adds, or 5e-7.
void check_norm(const Problem& problem, Device device, const Method& method) {
  const Shape& left_shape = problem.inputs[0].shape;
  const Shape& right_shape = problem.inputs[1].shape;
  const std::int64_t depth = left_shape[1];
  const Plan plan = plan_for(problem, device, method);
  for (const bool positive : {false, true}) {
    Random random(7);
    std::vector<float> left(left_shape[0] * depth);
    std::vector<float> right(right_shape[0] * depth);
    for (std::vector<float>* values : {&left, &right}) {
      for (float& value : *values) value = static_cast<float>(positive ? random.fraction() : random.normal());
    }
    const Tensor output = Tensor::empty<float>({left_shape[0], right_shape[0]}, device);
    plan.run({Tensor::from_values(left, left_shape, device), Tensor::from_values(right, right_shape, device)},
             {output});

    const std::vector<float> actual = output.to_vector<float>();
    double norm = 0;
    double error = 0;
    double loop_error = 0;
    for (std::int64_t i = 0; i < std::ssize(actual); ++i) {
      double exact = 0;
      float loop = 0;
      for (std::int64_t k = 0; k < depth; ++k) {
        const float a = left[i / right_shape[0] * depth + k];
        const float b = right[i % right_shape[0] * depth + k];
        exact += static_cast<double>(a) * b;
        loop = std::fma(a, b, loop);
      }
      norm += exact * exact;
      error += (actual[i] - exact) * (actual[i] - exact);
      loop_error += (loop - exact) * (loop - exact);
    }
    INFO(fmt::format("K = {}, {}", depth, positive ? "positive" : "normal"));
    CHECK(std::sqrt(error / norm) < std::max(2 * std::sqrt(loop_error / norm), 5e-7));
  }
}

/// Calls `test(device, method)` for each path that the device has, with and without split sums as asked.
void for_each_path(bool with_split_sums, Otherwise otherwise, const std::function<void(Device, const Method&)>& test) {
  for (const Path& path : product_paths()) {
    const std::optional<Device> device = device_for(path);
    if (!device || (path.splits_sum && !with_split_sums)) continue;
    INFO(to_string(path));
    test(*device, method_for(path, otherwise));
  }
}

}  // namespace

TEST_CASE("full precision holds on hard data with very short sums", "[cuda][accuracy]") {
  for (const std::int64_t depth : {1, 2, 8, 9}) {
    for_each_path(false, Otherwise::take_any, [&](Device device, const Method& method) {
      check_hard_data(product_of(20, 12, depth), device, method);
    });
  }
}

TEST_CASE("full precision holds on hard data on every path", "[cuda][accuracy]") {
  for (const std::int64_t depth : {24, 48, 100}) {
    for_each_path(false, Otherwise::fail, [&](Device device, const Method& method) {
      check_hard_data(product_of(36, 20, depth), device, method);
      check_norm(product_of(36, 20, depth), device, method);
    });
  }
}

TEST_CASE("full precision holds on hard data with long sums", "[cuda][accuracy]") {
  const Problem problem = product_of(2, 3, emulated() ? 4100 : 1'000'000);
  for_each_path(true, Otherwise::fail, [&](Device device, const Method& method) {
    check_hard_data(problem, device, method);
    check_norm(problem, device, method);
  });
}

TEST_CASE("full precision holds on hard data on the CPU", "[accuracy]") {
  for (const Problem& problem :
       {product_of(20, 12, 1), product_of(36, 20, 9), product_of(36, 20, 100), product_of(2, 3, 1'000'000)}) {
    check_hard_data(problem, cpu_device(), {});
    check_norm(problem, cpu_device(), {});
  }
}

}  // namespace ricci::test
