// Every function, in every type of its domain, against the reference. RICCI_MATHS_SAMPLES sets the number of random
// arguments, and has the measured errors printed.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "compiler/ir/types.hpp"
#include "ricci/ricci.hpp"
#include "runtime/cpu/module.hpp"
#include "tests/maths/errors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/values.hpp"

namespace ricci::test {
namespace {

using F = ir::Function;
using reference::Wide;

constexpr std::array inexact_types = {DType::f32, DType::f64, DType::c64, DType::c128};
constexpr std::array exact_types = {DType::boolean, DType::i8,  DType::i16, DType::i32, DType::i64,
                                    DType::u8,      DType::u16, DType::u32, DType::u64};

/// The functions that a user can apply to a type.
std::vector<F> functions_on(DType type) {
  std::vector<F> functions;
  for (const ir::Signature& signature : ir::signatures()) {
    const bool has_spelling = signature.is_callable || !signature.symbol.empty();
    if (has_spelling && signature.domain.contains(type)) functions.push_back(signature.function);
  }
  return functions;
}

std::string call_text(F function, DType type) {
  const ir::Signature& signature = ir::signature_of(function);
  if (function == F::select) return "select(x[i] != 0, y[i], z[i])";
  if (type == DType::boolean && function == F::add) return "x[i] || y[i]";
  if (type == DType::boolean && function == F::multiply) return "x[i] && y[i]";
  if (!signature.is_callable) {
    return fmt::format("{} {} {}", signature.arity == 2 ? "x[i]" : "", signature.symbol,
                       signature.arity == 2 ? "y[i]" : "x[i]");
  }
  constexpr std::array arguments = {"x[i]", "x[i], y[i]", "x[i], y[i], z[i]"};
  return fmt::format("{}({})", signature.name, arguments.at(signature.arity - 1));
}

/// One argument of every sample. A true bool is any byte but zero.
Tensor column_of(const std::vector<Sample>& samples, std::size_t argument, DType type, Device device) {
  std::vector<Wide> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(sample.at(argument));
  if (type != DType::boolean) return tensor_of(type, {std::ssize(values)}, values, device);

  for (std::size_t index = 0; index < values.size(); ++index) values[index] *= 1 + (index << argument) % 255;
  const Tensor host = Tensor::empty(type, {std::ssize(values)});
  reference::write({DType::u8, host.shape()}, host.mutable_data(), values);
  return host.to(device);
}

std::vector<Wide> results_of(const Tensor& output) {
  if (output.dtype() != DType::boolean) return values_of(output);
  const Tensor host = output.to(Device::cpu());
  std::vector<Wide> values = reference::read({{DType::u8, host.shape()}, host.data()});
  for (Wide& value : values) value = reference::convert(value, DType::u8, DType::boolean);
  return values;
}

/// All the functions are the outputs of one program, which keeps the kernels few.
std::vector<Tensor> apply_all(const std::vector<F>& functions, const std::vector<Sample>& samples, DType type,
                              Device device) {
  std::string program;
  std::vector<std::string> names;
  for (const F function : functions) {
    names.push_back(fmt::format("of_{}", ir::name_of(function)));
    program += fmt::format("{}[i] = {}\n", names.back(), call_text(function, type));
  }
  const auto column = [&](std::size_t argument) { return column_of(samples, argument, type, device); };
  return run_for(program, {{"x", column(0)}, {"y", column(1)}, {"z", column(2)}}, names);
}

/// Checks each function, and returns its largest error.
std::map<F, double> check_functions(DType type, std::size_t count, Device device) {
  const std::vector<F> functions = functions_on(type);
  const std::vector<Sample> samples = samples_of(type, count);
  const std::vector<Tensor> outputs = apply_all(functions, samples, type, device);
  std::map<F, double> largest;
  for (std::size_t row = 0; row < functions.size(); ++row) {
    const F function = functions[row];
    const std::vector<Wide> results = results_of(outputs[row]);
    const Worst worst = worst_error(function, type, samples, results);
    const auto [x, y, z] = samples[worst.sample];
    INFO(ir::name_of(function) << " in " << to_string(type) << std::hexfloat << " of " << x << ", " << y << ", " << z
                               << " gave " << results[worst.sample]);
    CHECK(outputs[row].dtype() == ir::result_type(function, type));
    CHECK(worst.judged > samples.size() / 3);
    CHECK(worst.error <= allowed_error(function, type, device != Device::cpu()));
    largest[function] = worst.error;
  }
  return largest;
}

void print_errors(const std::map<DType, std::map<F, double>>& errors, Device device) {
  fmt::print("Largest errors in ulps on {}\n| function | f32 | f64 | c64 | c128 |\n", device.name());
  for (const ir::Signature& signature : ir::signatures()) {
    std::string row;
    double largest = 0;
    for (const auto& [type, of_type] : errors) {
      const auto found = of_type.find(signature.function);
      row += found == of_type.end() ? " |" : fmt::format(" {:.1f} |", found->second);
      if (found != of_type.end()) largest = std::max(largest, found->second);
    }
    if (largest > 0) fmt::print("| `{}` |{}\n", signature.is_callable ? signature.name : signature.symbol, row);
  }
}

void check_inexact_functions(Device device) {
  const char* count = std::getenv("RICCI_MATHS_SAMPLES");
  std::map<DType, std::map<F, double>> errors;
  for (const DType type : inexact_types) {
    errors[type] = check_functions(type, count == nullptr ? 3000 : std::stoul(count), device);
  }
  if (count != nullptr) print_errors(errors, device);
}

void check_exact_functions(Device device) {
  for (const DType type : exact_types) check_functions(type, 300, device);
}

/// These are rewritten into products and roots.
void check_literal_powers(Device device) {
  const std::vector<double> exponents = {-3, -2, -1.5, -1, -0.5, 0.5, 1.5, 3, 4, 5, 6};
  std::string program;
  std::vector<std::string> names;
  for (const double exponent : exponents) {
    names.push_back(fmt::format("y{}", names.size()));
    program += fmt::format("{}[i] = x[i]^{}\n", names.back(), exponent);
  }
  for (const DType type : inexact_types) {
    std::vector<Sample> samples = samples_of(type, 3000);
    // The terms of a complex product may overflow to NaN.
    const long double largest = type == DType::c64 ? 0x1p30L : type == DType::c128 ? 0x1p250L : INFINITY;
    std::erase_if(samples, [&](const Sample& sample) { return std::abs(sample[0]) > largest; });
    const std::vector<Tensor> powers = run_for(program, {{"x", column_of(samples, 0, type, device)}}, names);
    for (std::size_t row = 0; row < exponents.size(); ++row) {
      for (Sample& sample : samples) sample[1] = exponents[row];
      const std::vector<Wide> results = values_of(powers[row]);
      const Worst worst = worst_error(F::pow, type, samples, results);
      INFO(to_string(type) << ' ' << samples[worst.sample][0] << '^' << exponents[row] << " gave "
                           << results[worst.sample]);
      CHECK(worst.error <= allowed_error(F::pow, type, device != Device::cpu()));
    }
  }
}

/// Answers that do not come from the reference.
void check_known_values(Device device) {
  const auto c64 = [&](std::vector<Wide> values) {
    return tensor_of(DType::c64, {std::ssize(values)}, values, device);
  };
  const std::vector<Tensor> outputs = run_for(
      "t[i] = tanh(z[i]); a[i] = abs(z[i]); q[i] = z[i] / w[i]; r[i] = sqrt(z[i]); l[i] = log(z[i]); p[i] = z[i]^w[i]",
      {{"z", c64({{1000, 1}, {3e38, 1e38}, {1e30, 1e30}, {-4, 0.0}, {-4, -0.0}, {0, 1}})},
       {"w", c64({1, 1, {1e30, 1e30}, 1, 1, 2})}},
      {"t", "a", "q", "r", "l", "p"});
  const auto at = [&](std::size_t output, std::size_t index) { return values_of(outputs[output])[index]; };
  CHECK(at(0, 0) == Wide(1, 0));
  CHECK(std::abs(at(1, 1).real() / 3.16227766e38L - 1) < 3e-7);
  CHECK(at(2, 2) == Wide(1, 0));
  CHECK(at(3, 3) == Wide(0, 2));
  CHECK(at(3, 4) == Wide(0, -2));
  CHECK(std::abs(at(4, 3).imag() - std::numbers::pi) < 3e-7);
  CHECK(std::abs(at(4, 4).imag() + std::numbers::pi) < 3e-7);
  CHECK(at(5, 5) == Wide(-1, 0));
}

/// `argmin` is the only way to reach the keys. It takes the first of equals, and the first NaN.
void check_order_keys(Device device) {
  for (const DType type : {DType::f32, DType::i8, DType::u32}) {
    const std::vector<Sample> samples = samples_of(type, 100);
    std::vector<Wide> pairs;
    std::vector<Wide> expected;
    for (const auto& [x, y, z] : samples) {
      pairs.insert(pairs.end(), {x, y});
      expected.emplace_back(std::isnan(x.real()) || x.real() <= y.real() ? 0 : 1);
    }
    const Tensor input = tensor_of(type, {std::ssize(samples), 2}, pairs, device);
    CHECK(values_of(run("first[i] = argmin[k](pairs[i,k])", {{"pairs", input}})) == expected);
  }
}

TEST_CASE("real and complex functions are accurate on the CPU", "[maths][cpu]") {
  check_inexact_functions(cpu_device());
}
TEST_CASE("real and complex functions are accurate on CUDA", "[maths][cuda]") {
  check_inexact_functions(cuda_device());
}
TEST_CASE("functions of integers and bools are exact on the CPU", "[maths][cpu]") {
  check_exact_functions(cpu_device());
}
TEST_CASE("functions of integers and bools are exact on CUDA", "[maths][cuda]") {
  check_exact_functions(cuda_device());
}
TEST_CASE("literal powers are accurate on the CPU", "[maths][cpu]") { check_literal_powers(cpu_device()); }
TEST_CASE("literal powers are accurate on CUDA", "[maths][cuda]") { check_literal_powers(cuda_device()); }
TEST_CASE("hard complex arguments give known values on the CPU", "[maths][cpu]") { check_known_values(cpu_device()); }
TEST_CASE("hard complex arguments give known values on CUDA", "[maths][cuda]") { check_known_values(cuda_device()); }
TEST_CASE("order keys rise with their values on the CPU", "[maths][cpu]") { check_order_keys(cpu_device()); }
TEST_CASE("order keys rise with their values on CUDA", "[maths][cuda]") { check_order_keys(cuda_device()); }

TEST_CASE("sines and cosines on the CPU are calls on whole vectors, or else one call for both", "[maths][cpu]") {
  const Plan plan = compile("y[i] = sin(x[i]) * cos(x[i])", {{"x", Spec{DType::f32, {64}}}}, {.device = cpu_device()});
  const std::string assembly = cpu::load_module().assembly(plan.kernels().at(0).source());
  const bool has_libmvec = cpu::load_module().target().has_libmvec;
  CHECK(assembly.find(has_libmvec ? "v_sinf" : "sincosf") != std::string::npos);
  CHECK(assembly.find("\tsinf") == std::string::npos);
}

TEST_CASE("a call on part of a vector gives the bits of one on all of it, on the CPU", "[maths][cpu]") {
  using Complex = std::complex<float>;
  const Tensor z = Tensor::random<Complex>({8}, cpu_device(), 1);
  const std::vector<Complex> whole = run("y[i] = exp(z[i])", {{"z", z}}).to_vector<Complex>();
  for (const std::int64_t count : {3, 5, 7}) {
    const Tensor part = run("y[i] = exp(z[i])", {{"z", z.as_strided({count}, {1})}});
    CHECK(part.to_vector<Complex>() == std::vector(whole.begin(), whole.begin() + count));
  }
}

TEST_CASE("the measure of error notices wrong results", "[maths]") {
  const auto error = [](F function, DType type, Wide argument, Wide result) {
    return worst_error(function, type, {Sample{argument}}, {result}).error;
  };
  CHECK(error(F::sqrt, DType::f32, 4, 2) == 0);
  CHECK(error(F::sqrt, DType::f32, 4, 2 + 0x5p-22) == 5);
  CHECK(error(F::sqrt, DType::c128, -4, {0x9p-51, 2}) == 9);
  CHECK(error(F::sqrt, DType::c64, {-4, -0.0}, {0, 2}) > 1e6);
  CHECK(error(F::exp, DType::f32, -100, 0) > 20);
  CHECK(error(F::exp, DType::f32, 88, INFINITY) > 1e6);
  CHECK(std::isinf(error(F::sin, DType::f64, -0.0, 0.0)));
  CHECK(std::isinf(error(F::sin, DType::f64, 1, NAN)));
  CHECK(std::isinf(error(F::exp, DType::c64, 1, {NAN, 0})));
  CHECK(std::isinf(error(F::neg, DType::i8, 1, 1)));
}

}  // namespace
}  // namespace ricci::test
