// An expression has the same bits wherever the CPU works it out.
#include <complex>
#include <cstring>
#include <string>
#include <vector>

#include "tests/codegen/cpu/harness.hpp"
#include "tests/runtime/helpers.hpp"

namespace ricci::cpu::testing {
namespace {

TEST_CASE("the CPU rounds a product that no sum takes in", "[cpu]") {
  const Tensor x = Tensor::random<float>({37, 29}, test::cpu_device(), 1);
  const Tensor same = x.to(Device::cpu());
  const std::vector<float> zeros(x.size());
  CHECK(run("y[i,j] = a[i,j] * a[i,j] - b[i,j] * b[i,j]", {{"a", x}, {"b", same}}).to_vector<float>() == zeros);
  CHECK(run("Z[i,j] = x[i,j] * s; y[i] = max[j](Z[i,j] - max[k](Z[i,k]))", {{"x", x}, {"s", 1e9 / 7}})
            .to_vector<float>() == std::vector<float>(37));

  const Tensor z = Tensor::random<std::complex<float>>({37, 29}, Device::cpu(), 2);
  CHECK(run("y[i,j] = imag(z[i,j] * conj(w[i,j]))", {{"z", z}, {"w", z.to(Device::cpu())}}).to_vector<float>() ==
        zeros);
}

TEST_CASE("a sum fuses with its product or square, but not through a fence", "[cpu]") {
  using F = ir::Function;
  const auto fuses = [](DType type, F function, bool is_fenced) {
    ir::Kernel kernel = kernel_over({4096});
    std::vector<ir::Scalar> factors{add_load(kernel, type, {{1}})};
    if (function == F::multiply) factors.push_back(add_load(kernel, type, {{1}}));
    const ir::Scalar term = ir::call(function, factors);
    add_store(kernel, {{0}}, add_reduction(kernel, {0}, F::add, is_fenced ? ir::call(F::fence, {term}) : term));
    const std::string source = Compiled(kernel).routine.source;
    CHECK(test::mentions(source, "fmuladd") != test::mentions(source, "= fmul "));
    return test::mentions(source, "fmuladd");
  };
  const auto [type, function] =
      GENERATE(std::pair(DType::f32, F::multiply), std::pair(DType::c64, F::multiply), std::pair(DType::f64, F::abs2));
  CHECK(fuses(type, function, false));
  CHECK(!fuses(type, function, true));
}

TEST_CASE("a function's bits depend on neither its lane nor its neighbours", "[cpu]") {
  const auto [function, type] = GENERATE(table<std::string, DType>({{"exp", DType::c64},
                                                                    {"exp", DType::c128},
                                                                    {"sin", DType::f32},
                                                                    {"cos", DType::f64},
                                                                    {"sigmoid", DType::f32},
                                                                    {"gelu", DType::f32}}));
  CAPTURE(function, type);
  constexpr std::int64_t count = 203;
  const Tensor x = Tensor::random(type, {count}, test::cpu_device(), 3);
  // Every third argument is too large for the quick path.
  run("x[i] = select(i % 3 == 0, 1e31 * x[i], x[i])", {{"x", x}});
  const auto element = [](const Tensor& tensor, std::int64_t index) { return tensor.as_strided({}, {}, index); };
  const Tensor together = run("y[i] = " + function + "(x[i])", {{"x", x}});
  int differences = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    const Tensor alone = run("y = " + function + "(x)", {{"x", element(x, index)}});
    differences += std::memcmp(alone.data(), element(together, index).data(), size_of(type)) != 0 ? 1 : 0;
  }
  CHECK(differences == 0);
}

}  // namespace
}  // namespace ricci::cpu::testing
