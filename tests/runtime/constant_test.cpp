#include "ricci/constant.hpp"

#include <cmath>

#include "tests/runtime/helpers.hpp"
#include "tests/support/random_constants.hpp"

namespace ricci {
namespace {

using test::Floats;

constexpr std::string_view convolution =
    "O[n,k,u] = sum[e,p,i,j where dst[e] == n](C[p,i,j,k] * X[src[e],i,u] * Y[e,j] * W[e,p,u]) where n < size(X,0)";

TEST_CASE("a constant gives what an ordinary operand does on the CPU", "[constant]") {
  for (std::uint64_t seed = 0; seed < 28; ++seed) CHECK(test::find_constant_fault(seed, 30, test::cpu_device()) == "");
}

TEST_CASE("a constant gives what an ordinary operand does on a GPU", "[constant][cuda]") {
  for (std::uint64_t seed = 0; seed < (test::emulated() ? 2 : 28); ++seed) {
    CHECK(test::find_constant_fault(seed, 30, test::cuda_device()) == "");
  }
}

TEST_CASE("the zeros of a constant meet no infinity", "[constant]") {
  const Device device = test::cpu_device();
  const Tensor table = constant(Tensor::from_values(Floats{0, 2, 0, 0, 0, -1}, {3, 2}, device));
  const Tensor x = Tensor::from_values(Floats{INFINITY, 3}, {2}, device);
  CHECK(to_string(table.spec()) == "f32[3,2]{1:2,5:-1}");
  CHECK(!table.writable());
  CHECK(einsum("ij,j->i", table, x).to_vector<float>() == Floats{6, 0, -3});
  CHECK(einsum("ij,j,ik->k", table, x, test::counting({3, 2})).to_vector<float>() == Floats{-12, -9});
  CHECK(run("y[i] = C[i,j] * x[j] + 1", {{"C", table}, {"x", x}}).to_vector<float>() == Floats{7, 1, -2});
}

TEST_CASE("a plan is for the values of its constants", "[constant]") {
  const Device device = test::cpu_device();
  const Spec first = parse_spec("f32[2,2]{1:1, 2:-0.5}");
  const Plan plan = compile("y[i] = C[i,j] * x[j]", {{"C", first}, {"x", parse_spec("f32[2]")}}, {.device = device});
  const Tensor x = Tensor::from_values(Floats{4, 8}, {2});
  const Tensor y = Tensor::zeros<float>({2});
  plan.run({{"C", constant(first, device)}, {"x", x}, {"y", y}});
  CHECK(y.to_vector<float>() == Floats{8, -2});
  CHECK(test::mentions(plan.explain(ReportFormat::text, {.measure = true}), "measured"));

  const Tensor second = constant(parse_spec("f32[2,2]{1:1,2:3}"), device);
  CHECK_REFUSED(plan.run({{"C", second}, {"x", x}, {"y", y}}), argument,
                "C is a constant of the plan, but it was given other values");
  CHECK_REFUSED(plan.run({{"C", test::counting({2, 2})}, {"x", x}, {"y", y}}), argument, "an ordinary tensor");
  CHECK(run("y[i] = C[i,j] * x[j]", {{"C", second}, {"x", x}}).to_vector<float>() == Floats{8, 12});
}

TEST_CASE("a large, dense or infinite constant is an ordinary operand", "[constant]") {
  CHECK(constant(test::counting({8, 8})).spec().nonzeros);
  CHECK(!constant(test::counting({9, 9})).spec().nonzeros);
  CHECK(!constant(Tensor::from_values(Floats{0, INFINITY}, {2})).spec().nonzeros);
  CHECK(!constant(Tensor::from_values<std::int64_t>({(1LL << 53) + 1}, {1})).spec().nonzeros);
  const Tensor wide = Tensor::zeros<float>({max_nonzeros + 1, 8});
  copy(Tensor::random<float>({max_nonzeros + 1}), wide.select(1, 0));
  CHECK(!constant(wide).spec().nonzeros);
  CHECK(!constant(test::counting({2, 2})).select(0, 1).spec().nonzeros);
}

TEST_CASE("the spec of a constant is checked", "[constant]") {
  CHECK(to_string(parse_spec("c64[2] { 1 : (0, -1) }")) == "c64[2]{1:(0,-1)}");
  CHECK_REFUSED(parse_spec("f32[2]{1:1,0:1}"), argument, "must rise");
  CHECK_REFUSED(parse_spec("f32[2]{2:1}"), argument, "below 2");
  CHECK_REFUSED(parse_spec("i8[2]{0:128}"), argument, "no finite, nonzero i8");
  CHECK_REFUSED(parse_spec("f32[2]{0:(1,1)}"), argument, "no finite, nonzero f32");
  CHECK_REFUSED(parse_spec("f32[?]{0:1}"), argument, "nor dynamic extents");
  CHECK_REFUSED(parse_spec("f32[2]{0 1}"), syntax, "expected ':'");
}

TEST_CASE("a constant's terms run between a gather and a scatter, with no temporary", "[constant]") {
  const Plan plan = compile(convolution,
                            {{"C", parse_spec("f32[2,4,4,5]{0:1,26:0.5,47:2,93:1,119:-1,159:3}")},
                             {"X", parse_spec("f32[3000,4,128]")},
                             {"Y", parse_spec("f32[160000,4]")},
                             {"W", parse_spec("f32[160000,2,128]")},
                             {"src", parse_spec("i64[160000]")},
                             {"dst", parse_spec("i64[160000]")}},
                            {.device = test::cpu_device()});
  CHECK(plan.workspace_bytes() < 160000 * 128);
}

}  // namespace
}  // namespace ricci
