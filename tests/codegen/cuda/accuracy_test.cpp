// The promise of Precision::full, on data that is chosen to break it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "compiler/support/parallel.hpp"
#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"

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

struct Data {
  const char* name;
  std::function<double(Place)> value;
};

std::vector<Data> extreme_exponents() {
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
  };
}

std::vector<Data> huge_and_non_finite_values() {
  return {
      {"the largest float",
       [](Place at) { return at.is_left ? std::copysign(Limits::max(), at.scaled(0)) : at.scaled(-24); }},
      {"one product that is the largest float",
       [](Place at) { return at.k > 0     ? 0
                             : at.is_left ? 1
                                          : std::copysign(Limits::max(), at.scaled(0)); }},
      {"products whose pieces overflow and cancel",
       [](Place at) { return std::ldexp(at.is_left && at.k % 16 >= 8 ? -1.5 : 1.5, 39); }},
      {"infinities, some of them against zeros",
       [](Place at) -> double {
         if (at.line % 5 == 1 && at.k == (at.is_left ? 0 : at.line)) {
           return std::copysign(Limits::infinity(), at.scaled(0));
         }
         return at.line % 3 == 0 && at.k == 0 ? 0 : at.scaled(0);
       }},
      {"NaNs", [](Place at) { return at.line % 7 == 1 && at.k == at.line / 7 ? Limits::quiet_NaN() : at.scaled(0); }},
  };
}

std::vector<Data> worst_roundings() {
  return {
      {"cancellation",
       [](Place at) {
         const double value = Place{at.is_left, at.line, at.k / 2}.scaled(10);
         return at.is_left && at.k % 2 == 1 ? -value * (1 + 0x1p-22) : value;
       }},
      {"significands that round worst in every piece",
       [](Place at) { return (at.k == 0 ? 1 : 0x1p-5) * (at.line % 2 == 0 ? 0x1.001ffep0 : 0x1.fffffep0); }},
      {"terms that are each just too small to count", [](Place at) { return at.k % 32 == 0 ? 1 : 0x1.69p-13; }},
  };
}

std::vector<Data> random_data() {
  return {{"random, of both signs", [](Place at) { return at.noise(0) + at.noise(1) + at.noise(2) - 1.5; }},
          {"random, positive", [](Place at) { return at.noise(0); }},
          {"random, positive and skewed",
           [](Place at) { return std::exp(4 * (at.noise(0) + at.noise(1) + at.noise(2))); }}};
}

struct Size {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
};

/// What one element of the product should be. Products of two floats are exact in double.
struct Expected {
  double sum = 0;
  double magnitude = 0;
  float loop = 0;  ///< By one multiply-add after another.
};

class Trial {
 public:
  Trial() = default;
  Trial(const Data& data, Size size)
      : size_(size), left_(factor(data, true, size.rows)), right_(factor(data, false, size.columns)) {
    for (std::int64_t i = 0; i < size.rows * size.columns; ++i) {
      const float* a = &left_[i / size.columns * size.depth];
      const float* b = &right_[i % size.columns * size.depth];
      Expected& element = expected_.emplace_back();
      for (std::int64_t k = 0; k < size.depth; ++k) {
        element.sum += static_cast<double>(a[k]) * b[k];
        element.magnitude += std::abs(static_cast<double>(a[k]) * b[k]);
        element.loop = std::fma(a[k], b[k], element.loop);
      }
    }
  }

  std::vector<float> run(const Plan& plan, Device device) const {
    const Tensor output = Tensor::zeros<float>({size_.rows, size_.columns}, device);
    plan.run({Tensor::from_values(left_, {size_.rows, size_.depth}, device),
              Tensor::from_values(right_, {size_.columns, size_.depth}, device)},
             {output});
    return output.to_vector<float>();
  }

  /// The first element that breaks the promise, if any does.
  std::string broken_element(const std::vector<float>& actual) const {
    const auto depth = static_cast<double>(size_.depth);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const auto [sum, magnitude, loop] = expected_[i];
      const double bound = (depth + 4) * 0x1p-23 * magnitude + depth * Limits::denorm_min();
      const bool holds = std::isnan(sum)   ? std::isnan(actual[i])
                         : std::isinf(sum) ? actual[i] == sum
                                           : std::abs(actual[i] - sum) <= bound;
      if (!holds) return fmt::format("element {} is {:a}, not {:a} within {:a}", i, actual[i], sum, bound);
    }
    return "";
  }

  /// The error in norm, over the larger of 5e-7 and twice that of the loop.
  double share_of_allowed_error(const std::vector<float>& actual) const {
    double norm = 0;
    double error = 0;
    double loop_error = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      norm = std::hypot(norm, expected_[i].sum);
      error = std::hypot(error, actual[i] - expected_[i].sum);
      loop_error = std::hypot(loop_error, expected_[i].loop - expected_[i].sum);
    }
    return error / std::max(5e-7 * norm, 2 * loop_error);
  }

 private:
  std::vector<float> factor(const Data& data, bool is_left, std::int64_t lines) const {
    std::vector<float> values(lines * size_.depth);
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = static_cast<float>(data.value({is_left, i / size_.depth, i % size_.depth}));
    }
    return values;
  }

  Size size_{};
  std::vector<float> left_;
  std::vector<float> right_;
  std::vector<Expected> expected_;
};

using NamedPlans = std::vector<std::pair<std::string, Plan>>;

void check_promise(const NamedPlans& plans, Size size, Device device) {
  std::vector<Data> data = random_data();
  const std::size_t random_count = data.size();
  for (const auto& hard : {extreme_exponents(), huge_and_non_finite_values(), worst_roundings()}) {
    data.insert(data.end(), hard.begin(), hard.end());
  }
  std::vector<Trial> trials(data.size());
  parallel_for(data.size(), [&](std::size_t i) { trials[i] = Trial(data[i], size); });

  for (const auto& [name, plan] : plans) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      INFO(fmt::format("{}, K = {}, {}", name, size.depth, data[i].name));
      const std::vector<float> actual = trials[i].run(plan, device);
      CHECK_THAT(trials[i].broken_element(actual), Catch::Matchers::Equals(""));
      if (i < random_count) CHECK(trials[i].share_of_allowed_error(actual) < 1);
    }
  }
}

Problem product_of(Size size) {
  return {.expression = "mk,nk->mn",
          .inputs = {{DType::f32, {size.rows, size.depth}}, {DType::f32, {size.columns, size.depth}}}};
}

void check_every_path(Size size, bool with_split_sums, Otherwise otherwise) {
  NamedPlans plans;
  for (const Path& path : product_paths()) {
    const std::optional<Device> device = device_for(path);
    if (!device || (path.splits_sum && !with_split_sums)) continue;
    plans.emplace_back(to_string(path), method_for(path, otherwise).make_plan(product_of(size), {.device = device}));
  }
  check_promise(plans, size, cuda_device());
}

}  // namespace

TEST_CASE("full precision holds on hard data with very short sums", "[cuda][accuracy]") {
  // The tensor cores take no sum of under 8 terms, and a sum of one term is only a product.
  for (const std::int64_t depth : {1, 2, 8, 9}) check_every_path({20, 12, depth}, false, Otherwise::take_any);
}

TEST_CASE("full precision holds on hard data on every path", "[cuda][accuracy]") {
  for (const std::int64_t depth : {24, 48, 100}) check_every_path({36, 20, depth}, false, Otherwise::fail);
}

TEST_CASE("full precision holds on hard data with long sums", "[cuda][accuracy]") {
  check_every_path({3, 4, emulated() ? 4100 : 1'000'000}, true, Otherwise::fail);
}

TEST_CASE("full precision holds on hard data on the CPU", "[accuracy]") {
  const Device device = cpu_device();
  for (const Size size : {Size{20, 12, 1}, Size{36, 20, 9}, Size{36, 20, 100}, Size{3, 4, 1'000'000}}) {
    const Problem problem = product_of(size);
    check_promise({{"the CPU", compile(problem.expression, problem.inputs, {.device = device})}}, size, device);
  }
}

}  // namespace ricci::test
