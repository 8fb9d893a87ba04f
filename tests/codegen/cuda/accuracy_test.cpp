// The promise of Precision::full, on data that is chosen to break it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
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

/// A number in "mk,nk->mn": which factor, its row or column, its position in the sum, and which part of the element.
struct Place {
  bool is_left;
  std::int64_t line;
  std::int64_t k;
  std::int64_t part;
  std::int64_t parts;

  /// True for one part of each element: the real one in some lines, and the imaginary one in others.
  bool is_chosen_part() const { return part == line / 5 % parts; }

  /// Depends on the arguments alone. It is at least 0 and below 1.
  static double noise(std::uint64_t a, std::uint64_t b) {
    std::uint64_t bits = (a * 0x9e3779b97f4a7c15 + b + 1) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 29) * 0x94d049bb133111eb;
    return static_cast<double>((bits ^ bits >> 32) >> 11) * 0x1p-53;
  }

  double noise(std::uint64_t salt) const { return noise(k * 8 + part * 4 + salt, line * 2 + (is_left ? 1 : 0)); }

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
      {"one part of each element far below the other",
       [](Place at) { return at.scaled(at.is_chosen_part() ? 0 : -40); }},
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
       [](Place at) -> double {
         if (at.k > 0 || !at.is_chosen_part()) return 0;
         return at.is_left ? 1 : std::copysign(Limits::max(), at.scaled(0));
       }},
      {"products whose pieces overflow and cancel",
       [](Place at) { return std::ldexp(at.is_left && at.k % 16 >= 8 ? -1.5 : 1.5, 39); }},
      {"infinities, some of them against zeros",
       [](Place at) -> double {
         if (at.line % 5 == 1 && at.k == (at.is_left ? 0 : at.line) && at.is_chosen_part()) {
           return std::copysign(Limits::infinity(), at.scaled(0));
         }
         return at.line % 3 == 0 && at.k == 0 ? 0 : at.scaled(0);
       }},
      {"NaNs",
       [](Place at) {
         return at.line % 7 == 1 && at.k == at.line / 7 && at.is_chosen_part() ? Limits::quiet_NaN() : at.scaled(0);
       }},
  };
}

std::vector<Data> worst_roundings() {
  return {
      {"cancellation",
       [](Place at) {
         const double value = Place{at.is_left, at.line, at.k / 2, at.part, at.parts}.scaled(10);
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

/// The types of the factors, each f32 or c64.
struct Types {
  DType left = DType::f32;
  DType right = DType::f32;

  DType result() const { return left == DType::c64 ? left : right; }
};

std::int64_t parts_of(DType type) { return type == DType::c64 ? 2 : 1; }

/// What one part of one element of the product should be. Products of two floats are exact in double.
struct Expected {
  double sum = 0;
  double magnitude = 0;
  float loop = 0;  ///< By one multiply-add after another.

  void add(float a, float b) {
    sum += static_cast<double>(a) * b;
    magnitude += std::abs(static_cast<double>(a) * b);
    loop = std::fma(a, b, loop);
  }
};

class Trial {
 public:
  Trial() = default;
  Trial(const Data& data, Size size, Types types)
      : size_(size),
        types_(types),
        left_(factor(data, true, size.rows, types.left)),
        right_(factor(data, false, size.columns, types.right)) {
    for (std::int64_t i = 0; i < size.rows * size.columns; ++i) {
      const Element* a = &left_[i / size.columns * size.depth];
      const Element* b = &right_[i % size.columns * size.depth];
      Expected real;
      Expected imag;
      for (std::int64_t k = 0; k < size.depth; ++k) {
        real.add(a[k].real(), b[k].real());
        if (types.result() == DType::f32) continue;
        real.add(-a[k].imag(), b[k].imag());
        imag.add(a[k].real(), b[k].imag());
        imag.add(a[k].imag(), b[k].real());
      }
      expected_.push_back(real);
      if (types.result() == DType::c64) expected_.push_back(imag);
    }
  }

  /// The parts of the product's elements, in order.
  std::vector<float> run(const Plan& plan, Device device) const {
    const Tensor output = Tensor::zeros(types_.result(), {size_.rows, size_.columns}, device);
    plan.run({tensor_of(left_, types_.left, device), tensor_of(right_, types_.right, device)}, {output});
    if (types_.result() == DType::f32) return output.to_vector<float>();
    std::vector<float> parts;
    for (const Element value : output.to_vector<Element>()) parts.insert(parts.end(), {value.real(), value.imag()});
    return parts;
  }

  /// The first part that breaks the promise, if any does.
  std::string broken_part(const std::vector<float>& actual) const {
    const auto depth = static_cast<double>(size_.depth);
    const double underflow = depth * static_cast<double>(parts_of(types_.result())) * Limits::denorm_min();
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const auto [sum, magnitude, loop] = expected_[i];
      const double bound = (depth + 4) * 0x1p-23 * magnitude + underflow;
      const bool holds = std::isnan(sum)   ? std::isnan(actual[i])
                         : std::isinf(sum) ? actual[i] == sum
                                           : std::abs(actual[i] - sum) <= bound;
      if (!holds) return fmt::format("part {} is {:a}, not {:a} within {:a}", i, actual[i], sum, bound);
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
  using Element = std::complex<float>;

  std::vector<Element> factor(const Data& data, bool is_left, std::int64_t lines, DType type) const {
    std::vector<Element> values(lines * size_.depth);
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      const auto part = [&](std::int64_t which) {
        return static_cast<float>(data.value({is_left, i / size_.depth, i % size_.depth, which, parts_of(type)}));
      };
      values[i] = {part(0), type == DType::c64 ? part(1) : 0};
    }
    return values;
  }

  Tensor tensor_of(const std::vector<Element>& values, DType type, Device device) const {
    const Shape shape = {std::ssize(values) / size_.depth, size_.depth};
    if (type == DType::c64) return Tensor::from_values(values, shape, device);
    std::vector<float> reals(values.size());
    std::ranges::transform(values, reals.begin(), [](Element value) { return value.real(); });
    return Tensor::from_values(reals, shape, device);
  }

  Size size_{};
  Types types_{};
  std::vector<Element> left_;
  std::vector<Element> right_;
  std::vector<Expected> expected_;
};

using NamedPlans = std::vector<std::pair<std::string, Plan>>;

void check_promise(const NamedPlans& plans, Size size, Types types, Device device) {
  std::vector<Data> data = random_data();
  const std::size_t random_count = data.size();
  for (const auto& hard : {extreme_exponents(), huge_and_non_finite_values(), worst_roundings()}) {
    data.insert(data.end(), hard.begin(), hard.end());
  }
  std::vector<Trial> trials(data.size());
  parallel_for(data.size(), [&](std::size_t i) { trials[i] = Trial(data[i], size, types); });

  for (const auto& [name, plan] : plans) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      INFO(fmt::format("{}, {} by {}, K = {}, {}", name, ricci::to_string(types.left), ricci::to_string(types.right),
                       size.depth, data[i].name));
      const std::vector<float> actual = trials[i].run(plan, device);
      CHECK_THAT(trials[i].broken_part(actual), Catch::Matchers::Equals(""));
      if (i < random_count) CHECK(trials[i].share_of_allowed_error(actual) < 1);
    }
  }
}

Problem product_of(Size size, Types types) {
  return {.expression = "mk,nk->mn",
          .inputs = {{types.left, {size.rows, size.depth}}, {types.right, {size.columns, size.depth}}}};
}

void check_every_path(Size size, Types types, bool with_split_sums, Otherwise otherwise) {
  NamedPlans plans;
  for (const Path& path : product_paths()) {
    const std::optional<Device> device = device_for(path);
    if (!device || (path.splits_sum && !with_split_sums)) continue;
    const Method method = method_for(path, otherwise);
    plans.emplace_back(to_string(path), method.make_plan(product_of(size, types), {.device = device}));
  }
  check_promise(plans, size, types, cuda_device());
}

constexpr Types real_types = {DType::f32, DType::f32};
constexpr Types complex_types = {DType::c64, DType::c64};

}  // namespace

TEST_CASE("full precision holds on hard data with very short sums", "[cuda][accuracy]") {
  // The tensor cores take no sum of under 8 terms, and a sum of one term is only a product.
  for (const std::int64_t depth : {1, 2, 8, 9}) {
    check_every_path({20, 12, depth}, real_types, false, Otherwise::take_any);
  }
}

TEST_CASE("full precision holds on hard data on every path", "[cuda][accuracy]") {
  for (const std::int64_t depth : {24, 48, 100}) check_every_path({36, 20, depth}, real_types, false, Otherwise::fail);
}

TEST_CASE("full precision holds on hard data with long sums", "[cuda][accuracy]") {
  check_every_path({3, 4, emulated() ? 4100 : 1'000'000}, real_types, true, Otherwise::fail);
}

TEST_CASE("full precision holds on hard complex data with very short sums", "[cuda][accuracy]") {
  for (const std::int64_t depth : {1, 8}) check_every_path({20, 12, depth}, complex_types, false, Otherwise::take_any);
}

TEST_CASE("full precision holds on hard complex data on every path", "[cuda][accuracy]") {
  for (const std::int64_t depth : {24, 100}) check_every_path({36, 20, depth}, complex_types, false, Otherwise::fail);
  check_every_path({36, 20, 48}, {DType::f32, DType::c64}, false, Otherwise::fail);
}

TEST_CASE("full precision holds on hard complex data with long sums", "[cuda][accuracy]") {
  check_every_path({3, 4, emulated() ? 2100 : 300'000}, complex_types, true, Otherwise::fail);
}

TEST_CASE("full precision holds on hard data on the CPU", "[accuracy]") {
  const Device device = cpu_device();
  const auto check = [&](Size size, Types types) {
    const Problem problem = product_of(size, types);
    check_promise({{"the CPU", compile(problem.expression, problem.inputs, {.device = device})}}, size, types, device);
  };
  for (const Size size : {Size{20, 12, 1}, Size{36, 20, 9}, Size{36, 20, 100}}) {
    check(size, real_types);
    check(size, complex_types);
  }
  check({3, 4, 1'000'000}, real_types);
}

}  // namespace ricci::test
