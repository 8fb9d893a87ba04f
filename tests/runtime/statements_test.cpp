// How names, numbers and mistakes pass between a caller and index statements. The language has its own tests.
#include <complex>
#include <future>

#include "runtime/compile/plans.hpp"
#include "tests/runtime/caches.hpp"
#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

using Names = std::vector<std::string>;
using Integers = std::vector<std::int64_t>;

constexpr const char* update = "y[i] += alpha * x[i]";
constexpr const char* centre = "m = mean[k](x[k]); c[i] = x[i] - m";
constexpr const char* gather = "y[i] = table[ids[i]]";

Floats values(const Tensor& tensor) { return tensor.to_vector<float>(); }

DEVICE_TEST_CASE(updates, "a bound name is written, and a number's new value builds no plan") {
  const ColdCache cache;
  const Tensor x = counting({4}, device);
  const Tensor y = counting({4}, device);
  CHECK(run(update, {{"y", y}, {"x", x}, {"alpha", 0.5}}).data() == y.data());
  CHECK(values(y) == Floats{0, 1.5, 3, 4.5});

  const CacheStatistics before = cache_statistics();
  run(update, {{"y", y}, {"x", x}, {"alpha", -2.0F}});
  CHECK(values(y) == Floats{0, -0.5, -1, -1.5});
  const Plan plan = compile(update, {{"y", y.spec()}, {"x", x.spec()}, {"alpha", 0.0}}, {.device = device});
  CHECK(cache_statistics().memory_hits == before.memory_hits + 2);
  CHECK(plan.input_names() == Names{"y", "x"});
  CHECK(plan.output_names() == Names{"y"});
  CHECK(plan.scalar_names() == Names{"alpha"});
  CHECK(plan.workspace_bytes() == 0);
  plan.run({{"alpha", 1.5}, {"x", x}, {"y", y}});
  CHECK(values(y) == Floats{0, 1, 2, 3});
  plan.run({{"alpha", 2}, {"x", x}, {"y", y}});
  CHECK(values(y) == Floats{0, 3, 6, 9});
}

DEVICE_TEST_CASE(kinds, "each kind of number reaches its kernel") {
  using Complex = std::complex<float>;
  const Tensor x = counting({2}, device);
  for (const bool flag : {true, false}) {
    const Tensor z = run("z[i] = select(flag, c, 0) * x[i] + n + r",
                         {{"c", Complex(1, 2)}, {"flag", flag}, {"x", x}, {"n", -3}, {"r", 0.25}});
    CHECK(z.to_vector<Complex>() == std::vector{Complex(-2.75), flag ? Complex(-1.75, 2) : Complex(-2.75)});
  }
}

DEVICE_TEST_CASE(results, "results are made on request, in the order asked") {
  const Tensor x = counting({3}, device);
  const Tensor m = Tensor::zeros<float>({}, device);
  CHECK(values(run(centre, {{"x", x}, {"m", m}})) == Floats{-1, 0, 1});
  CHECK(m.item<float>() == 1);

  const std::vector<Tensor> both = run_for(centre, {{"x", x}}, {"c", "m"});
  REQUIRE(both.size() == 2);
  CHECK(values(both[0]) == Floats{-1, 0, 1});
  CHECK(both[1].item<float>() == 1);

  const Plan plan = compile(centre, {{"x", x.spec()}}, {.device = device, .results = {"c", "m"}});
  CHECK(plan.output_names() == Names{"c", "m"});
  plan.run({Tensor::from_values<float>({2, 4, 9}, {3}, device)}, {both[0], m});
  CHECK(values(both[0]) == Floats{-3, -1, 4});
  CHECK(m.item<float>() == 5);
}

DEVICE_TEST_CASE(no_inputs, "statements may read no tensor") {
  constexpr const char* squares = "s[i] = i * i where i < 4";
  const Tensor made = run(squares, {}, {.device = device});
  CHECK(made.device() == device);
  CHECK(made.to_vector<std::int64_t>() == Integers{0, 1, 4, 9});
  const Tensor given = Tensor::zeros<std::int64_t>({4}, device);
  compile(squares, {}, {.device = device}).run({}, {given});
  CHECK(given.to_vector<std::int64_t>() == Integers{0, 1, 4, 9});
}

TEST_CASE("overlapping views act as if all were read first", "[runtime]") {
  const Tensor memory = counting({5}, cpu_device());
  const Tensor head = memory.as_strided({4}, {});
  const Tensor tail = memory.as_strided({4}, {}, 1);
  constexpr const char* twice = "y[i] = 2 * x[i]";
  run(twice, {{"x", head}, {"y", tail}});
  CHECK(values(memory) == Floats{0, 0, 2, 4, 6});
  run(twice, {{"x", head}, {"y", head}});
  CHECK(values(memory) == Floats{0, 0, 4, 8, 6});

  const auto declare = [&](std::vector<Alias> aliases, const Spec& output) {
    return compile(twice, {{"x", tail.spec()}, {"y", output}},
                   {.device = Device::cpu(), .aliases = std::move(aliases)});
  };
  CHECK_REFUSED(declare({}, tail.spec()).run({{"x", head}, {"y", head}}), argument, "y overlaps x");
  const Plan exact = declare({{.is_exact = true}}, tail.spec());
  CHECK(exact.workspace_bytes() == 0);
  CHECK_REFUSED(exact.run({{"x", head}, {"y", tail}}), argument, "very same view");
  CHECK_REFUSED(declare({{.is_exact = true}}, {DType::f32, {4}, {2}}), argument, "cannot be exact");
  CHECK_REFUSED(run("a[i] = i; b[i] = -i", {{"a", head}, {"b", tail}}), argument, "a and b are both written");
  CHECK(values(memory) == Floats{0, 0, 4, 8, 6});
}

TEST_CASE("an integer in a subscript or a bound is part of the plan, and any other must fit", "[runtime]") {
  const ColdCache cache;
  const Tensor x = Tensor::from_values<std::int8_t>({1, 2, 3, 4}, {4}, cpu_device());
  constexpr const char* shift = "y[i] = x[i + n] + bias";
  const auto shifted = [&](int n, int bias) {
    return run(shift, {{"x", x}, {"n", n}, {"bias", bias}}).to_vector<std::int8_t>();
  };
  CHECK(shifted(1, 10) == std::vector<std::int8_t>{12, 13, 14});
  CHECK(shifted(2, -128) == std::vector<std::int8_t>{-125, -124});
  CHECK_REFUSED(shifted(2, 128), type, "bias is 128, which does not fit i8");
  CHECK_REFUSED(shifted(2, -129), type, "does not fit i8");

  runtime::forget_plans();
  const std::uint64_t disk_hits = cache_statistics().disk_hits;
  const Plan plan = compile(shift, {{"x", x.spec()}, {"n", 1}, {"bias", 0}}, {.device = x.device()});
  CHECK(cache_statistics().disk_hits == disk_hits + 1);
  const Tensor y = Tensor::zeros<std::int8_t>({3});
  CHECK_REFUSED(plan.run({{"x", x}, {"y", y}, {"n", 2}, {"bias", 0}}), argument, "n is 2, but the plan is for 1");
  CHECK_REFUSED(plan.run({{"x", x}, {"y", y}, {"n", 1}, {"bias", 128}}), type, "does not fit i8");
  CHECK(mentions(plan.explain(), "x=i8[4], n=1, bias=integer -> y=i8[3] on cpu"));

  const Tensor byte = Tensor::zeros<std::uint8_t>({});
  const auto add = [&](Number n) { return run("y = x + n", {{"x", byte}, {"n", n}}); };
  CHECK(add(255U).item<std::uint8_t>() == 255);
  CHECK_REFUSED(add(256), type, "does not fit u8");
  CHECK_REFUSED(add(-1), type, "does not fit u8");
  CHECK_REFUSED(add(UINT64_MAX), limit, "past 2^63 - 1");
  CHECK(add(256.0).item<double>() == 256);
}

TEST_CASE("a wrong binding is refused before anything is written", "[runtime]") {
  const Tensor x = counting({4}, cpu_device());
  const Tensor y = counting({4});
  const Tensor constant = view(y.data(), DType::f32, {4});
  CHECK_REFUSED(run(update, {{"y", y}, {"x", x}}), argument, "alpha");
  CHECK_REFUSED(run(update, {{"y", y}, {"X", x}, {"alpha", 1}}), argument, "x is neither given");
  CHECK_REFUSED(run(update, {{"y", y}, {"x", x}, {"alpha", 1}, {"beta", 1}}), argument, "does not use it");
  CHECK_REFUSED(run(update, {{"y", y}, {"x", x}, {"alpha", 1}, {"x", x}}), argument, "x is bound twice");
  CHECK_REFUSED(run(update, {{"y", constant}, {"x", x}, {"alpha", 1}}), argument, "y is read-only");
  CHECK_REFUSED(run(update, {{"y", 0}, {"x", x}, {"alpha", 1}}), argument, "bind y to a tensor");
  CHECK_REFUSED(run_for(centre, {{"x", x}}, {"x"}), argument, "assign only m, c");
  CHECK_REFUSED(run(centre, {{"x", x}}, {.results = {"m"}}), argument, "ricci::run_for");
  CHECK_REFUSED(run(centre, {{"x", x}}, {.dtype = DType::f64}), argument, "write a cast");
  CHECK_REFUSED(compile(centre, {{"x", {DType::f32, {-1}}}}), shape, "x");

  const Plan plan = compile(update, {{"y", y.spec()}, {"x", x.spec()}, {"alpha", 0.0}}, {.device = x.device()});
  CHECK_REFUSED(plan.run({{"y", y}, {"x", x}}), argument, "alpha is not bound");
  CHECK_REFUSED(plan.run({{"y", y}, {"x", x}, {"alpha", 1.0}, {"z", x}}), argument, "takes only y, x, alpha");
  CHECK_REFUSED(plan.run({{"y", y}, {"x", x}, {"alpha", 1.0}, {"alpha", 2.0}}), argument, "bound twice");
  CHECK_REFUSED(plan.run({{"y", y}, {"x", x}, {"alpha", std::complex(1.0)}}), type, "but the plan's is real");
  CHECK_REFUSED(plan.run({{"y", y}, {"x", x}, {"alpha", x}}), type, "needs a plain number");
  CHECK_REFUSED(plan.run({{"y", y}, {"x", 1.0}, {"alpha", 1.0}}), type, "needs a tensor");
  CHECK_REFUSED(plan.run({{"y", y}, {"x", counting({5})}, {"alpha", 1.0}}), shape, "x does not fit the plan");
  CHECK_REFUSED(plan.run({{"y", constant}, {"x", x}, {"alpha", 1.0}}), argument, "y is read-only");
  CHECK_REFUSED(plan.run({y, x}, {y}), argument, "must be run with names");
  CHECK(values(y) == Floats{0, 1, 2, 3});
}

TEST_CASE("a text in the other notation gets the name of the right call", "[runtime]") {
  const Tensor x = counting({4}, cpu_device());
  CHECK_REFUSED(run("i->", {{"x", x}}), syntax, "ricci::einsum");
  CHECK_REFUSED(compile("i->", {{"x", x.spec()}}), syntax, "a list of specs");
  CHECK_REFUSED(einsum(centre, x), syntax, "ricci::run");
  CHECK_REFUSED(compile(centre, {x.spec()}), syntax, "named specs");
  CHECK_REFUSED(compile("i->", {x.spec()}).run({{"x", x}}), argument, "has no names");
}

TEST_CASE("statements tell their names, and a plan shows them", "[runtime]") {
  const ProgramNames names = names_in(centre);
  CHECK(names.read == Names{"x"});
  CHECK(names.assigned == Names{"m", "c"});
  CHECK(names.result == "c");

  const Options options{.device = cpu_device()};
  CHECK(compile(centre, {{"x", {DType::f32, {3}}}, {"m", {DType::f64}}}, options).output_names() == Names{"m"});
  const Plan plan = compile(centre, {{"x", {DType::f32, {3}}}}, options);
  CHECK(plan.explain().starts_with("x=f32[3] -> c=f32[3] on cpu\n"));
  CHECK(mentions(plan.explain(), "c[i] = "));
  CHECK(mentions(plan.explain(ReportFormat::dot), R"(label="x\nf32[3]")"));
}

struct Gather {
  Device device;
  Tensor table = counting({3}, device);

  Tensor start(std::int64_t position) const {
    return run(gather, {{"table", table}, {"ids", Tensor::from_values<std::int64_t>({1, position}, {2}, device)}});
  }
};

TEST_CASE("a gather out of range is an error of its own run on the CPU", "[runtime]") {
  const Gather lookup{cpu_device()};
  CHECK_REFUSED(lookup.start(3), argument, "table");
  runtime::forget_plans();
  CHECK_REFUSED(lookup.start(-1), argument, "table");

  const auto count_errors = [&](std::int64_t position) {
    int errors = 0;
    for (int round = 0; round < 100; ++round) {
      try {
        lookup.start(position);
      } catch (const Error&) {
        ++errors;
      }
    }
    return errors;
  };
  auto wrong = std::async(std::launch::async, count_errors, 3);
  CHECK(count_errors(2) == 0);
  CHECK(wrong.get() == 100);
}

TEST_CASE("a gather out of range on a GPU is reported once, by the next wait", "[runtime][cuda]") {
  const Gather lookup{cuda_device()};
  lookup.start(3);
  runtime::forget_plans();
  CHECK_REFUSED(synchronize(lookup.device), argument, "table");
  CHECK(values(lookup.start(2)) == Floats{1, 2});

  const Tensor result = lookup.start(-1);
  CHECK_REFUSED(values(result), argument, "table");
  lookup.start(INT64_MAX);
  CHECK_REFUSED(synchronize(lookup.device, {}), argument, "table");

  const Tensor reversed = Tensor::zeros<float>({3}).as_strided({3}, {-1}, 2);
  lookup.start(3);
  CHECK_REFUSED(copy(lookup.table, reversed), argument, "table");
  CHECK(values(reversed) == Floats{0, 1, 2});
  CHECK_NOTHROW(synchronize(lookup.device));
}

DEVICE_TEST_CASE(new_outputs, "one-shot calls make their new outputs in the caller's memory") {
  const Tensor x = counting({2, 3}, device);
  const Tensor mine = Tensor::empty<float>({2}, device);
  const Options options{.new_output = [&](const Spec& spec, Device where) {
    CHECK(spec.shape == Shape{2});
    CHECK(where == device);
    return Tensor(mine);
  }};
  CHECK(einsum("ij->i", {x}, options).data() == mine.data());
  CHECK(mine.to_vector<float>() == Floats{3, 12});
  CHECK(run("m[i] = max[j](X[i,j])", {{"X", x}}, options).data() == mine.data());
  CHECK(mine.to_vector<float>() == Floats{2, 5});

  const Options too_short{.new_output = [](const Spec&, Device where) { return Tensor::empty<float>({1}, where); }};
  CHECK_REFUSED(einsum("ij->i", {x}, too_short), shape, "output 0");
}

}  // namespace
}  // namespace ricci::test
