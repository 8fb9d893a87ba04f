#include "tests/runtime/caches.hpp"
#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

Plan plan_for(const char* expression, std::initializer_list<const char*> inputs, Options options = {}) {
  std::vector<Spec> specs;
  for (const char* input : inputs) specs.push_back(parse_spec(input));
  if (!options.device) options.device = cpu_device();
  return compile(expression, specs, options);
}

TEST_CASE("a spec spells its dynamic axes", "[runtime][dynamic]") {
  CHECK(parse_spec("f32[ ? , 3, ?64 % 8, ?%2]") == Spec{DType::f32, {256, 3, 64, 256}, {}, 16, {{0}, {2, 8}, {3, 2}}});
  for (const char* text : {"f32[?,3]", "u8[?1%4,?%2]@1", "f64[?7,3]:[1,7]"}) CHECK(to_string(parse_spec(text)) == text);
  CHECK_REFUSED(parse_spec("f32[??]"), syntax, "a number");
  CHECK_REFUSED(parse_spec("f32[?0]"), shape, "typical extent 0");
  CHECK_REFUSED(parse_spec("f32[?%3]"), argument, "power of two");
  CHECK_REFUSED(parse_spec("f32[4%2]"), syntax, "','");
  CHECK_REFUSED(to_string(Spec{.shape = {4}, .dynamic = {{1}}}), shape, "no axis 1");
}

DEVICE_TEST_CASE(sizing, "a dynamic plan says what each run needs, and refuses what does not fit") {
  const Plan plan =
      plan_for("ij,jk,kl->il", {"f32[?,?16%2]", "f32[?,2]", "f32[2,?]"}, {.device = device, .memory_limit = 1 << 20});
  const std::vector<Tensor> inputs = {counting({3, 2}, device), counting({2, 2}, device), counting({2, 1}, device)};
  const std::vector<Spec> specs = {inputs[0].spec(), inputs[1].spec(), inputs[2].spec()};
  CHECK(plan.outputs_for(specs) == std::vector{Spec{DType::f32, {3, 1}}});
  CHECK(plan.workspace_bytes_for(specs) < plan.workspace_bytes());
  const Tensor output = Tensor::empty<float>({3, 1}, device);
  plan.run(inputs, {&output, 1});
  CHECK(output.to_vector<float>() == Floats{3, 11, 19});

  const auto outputs_for = [&](const char* a, const char* b, const char* c = "f32[2,1]") {
    return plan.outputs_for({parse_spec(a), parse_spec(b), parse_spec(c)});
  };
  CHECK_REFUSED(outputs_for("f32[3,2]", "f32[4,2]"), shape, "axis 1 of input 0 makes its axis 0 2");
  CHECK_REFUSED(outputs_for("f32[3,3]", "f32[3,2]"), shape, "multiples of 2");
  CHECK_REFUSED(outputs_for("f32[3,0]", "f32[0,2]"), shape, "at least 1");
  CHECK_REFUSED(outputs_for("f32[3]", "f32[2,2]"), shape, "input 0");
  CHECK_REFUSED(outputs_for("f32[3,2]:[1,3]", "f32[2,2]"), argument, "strides");
  CHECK(plan.workspace_bytes_for({parse_spec("f32[900000,2]"), specs[1], parse_spec("f32[2,900000]")}) <= 1 << 20);
  const Plan trace =
      plan_for("ij,jk,ki->", {"f32[?16,?16]", "f32[?,?16]", "f32[?,?]"}, {.device = device, .memory_limit = 1 << 20});
  CHECK_REFUSED(trace.outputs_for(std::vector(3, parse_spec("f32[900,900]"))), memory, "memory limit");
  plan.run({counting({0, 2}, device), inputs[1], inputs[2]}, {counting({0, 1}, device)});
}

DEVICE_TEST_CASE(static_step, "a static step of a dynamic plan may take scratch memory") {
  const Tensor x = run("x[i] = f32(i % 2) where i < 400000", {}, {.device = device});
  const Plan plan = compile("s = sum[i](x[i] * x[i]); y[j] = z[j] * s", {{"x", x.spec()}, {"z", parse_spec("f32[?]")}},
                            {.device = device});
  const Tensor y = Tensor::empty<float>({3}, device);
  plan.run({{"x", x}, {"z", counting({3}, device)}, {"y", y}});
  CHECK(y.to_vector<float>() == Floats{0, 200'000, 400'000});
}

DEVICE_TEST_CASE(capacity, "a stride with room to spare stays fixed") {
  const Plan plan = plan_for("ij->ij", {"f32[2,?3]"}, {.device = device, .outputs = {parse_spec("f32[2,?3]:[4,1]")}});
  const Tensor buffer = Tensor::zeros<float>({12}, device);
  plan.run({counting({2, 2}, device)}, {buffer.as_strided({2, 2}, {4, 1})});
  CHECK(buffer.to_vector<float>() == Floats{0, 1, 0, 0, 2, 3, 0, 0, 0, 0, 0, 0});
  CHECK_REFUSED(plan.run({counting({2, 5}, device)}, {buffer.as_strided({2, 5}, {4, 1})}), argument, "overlap itself");
}

TEST_CASE("what would depend on a dynamic extent's value is refused", "[runtime][dynamic]") {
  CHECK_REFUSED(plan_for("ij,jk", {"f32[2,?]", "f32[256,2]"}), shape, "label j is ? in operand 0 (axis 1) but 256");
  CHECK_REFUSED(plan_for("i->i", {"f32[?]"}, {.outputs = {parse_spec("f32[256]")}}), shape, "the result's is [?]");
  const auto with = [device = cpu_device()](const char* text, const char* b = "f32[?]") {
    return compile(text, {{"a", parse_spec("f32[?]")}, {"b", parse_spec(b)}}, {.device = device});
  };
  CHECK_REFUSED(with("y[i] = a[i] * b[i]", "f32[256]"), shape, "make both axes dynamic");
  CHECK_REFUSED(with("y[i] = a[i] * b[i+1]", "f32[300]"), shape, "make both axes dynamic");
  CHECK_REFUSED(with("y[i] = a[2*i] * b[0]"), shape, "may only shift");
  CHECK_REFUSED(with("y[i] = a[i+r] * b[r]"), shape, "may only shift");
  CHECK_REFUSED(with("y[i] = a[i] * b[size(a,0) // 2]"), shape, "may use a dynamic size only");
  CHECK_REFUSED(with("y[i] = a[i] * b[size(b,0)]"), shape, "passes the end");
  CHECK_REFUSED(with("y[i] = a[0] * b[0] where i < 2 * size(a,0)"), shape, "cannot depend on a dynamic size");
  CHECK_REFUSED(with("y[i] = a[i] * b[i] * 2^(i - 5)"), shape, "may depend on a dynamic extent");
  CHECK_REFUSED(with("y[2*i+j] = a[i] * b[j]", "f32[2]"), shape, "cannot be merged");
  CHECK_REFUSED(with("y[i] = a[i] - b[i-1]"), shape, "pad(");
  CHECK_REFUSED(with("b[i] = a[i+1] + b[i]"), shape, "gives it [?-1]");
  CHECK_REFUSED(with("y[i] = a[i] * b[5] where i < 3").outputs_for({parse_spec("f32[3]"), parse_spec("f32[5]")}), shape,
                "axis 0 of b is 5, but a plan in which it is dynamic needs at least 6");
}

DEVICE_TEST_CASE(classes, "one-shot calls share a plan for each class of sizes") {
  const ColdCache cache;
  const auto sums = [&] {
    for (int n = 8; n < 128; n += 7) {
      const Tensor ones = Tensor::from_values(Floats(std::size_t{2} * n, 1), {2, n}, device);
      CHECK(einsum("ij,kj->ik", {ones, ones}, {.dynamic = true}).to_vector<float>() ==
            Floats(4, static_cast<float>(n)));
      const Tensor row = run("y[j] = A[1,j+1] + j", {{"A", ones}}, {.dynamic = true});
      CHECK(row.shape() == Shape{n - 1});
      CHECK(row.to_vector<float>().back() == static_cast<float>(n - 1));
    }
  };
  CHECK(activity_of(sums)[2] == 4);
  runtime::forget_plans();
  const Activity again = activity_of(sums);
  CHECK(again[1] == 4);
  CHECK(again[2] == 0);

  // The first needs a static extent, and the second has two lengths where a dynamic plan has one.
  const Tensor x = counting({9}, device);
  CHECK(run("y[i] = x[2*i]", {{"x", x}}, {.dynamic = true}).to_vector<float>() == Floats{0, 2, 4, 6, 8});
  CHECK(run("s = sum[i](x[i] * z[i+1])", {{"x", x}, {"z", counting({10}, device)}}, {.dynamic = true}).item<float>() ==
        240);
}

}  // namespace
}  // namespace ricci::test
