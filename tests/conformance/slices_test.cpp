// Plans that work through slices, and plans of many small steps.
#include <algorithm>
#include <set>

#include "compiler/frontend/syntax/einsum.hpp"
#include "tests/compiler/lowering.hpp"
#include "tests/conformance/conformance.hpp"
#include "tests/support/check_program.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/random_problem.hpp"

#if RICCI_HAS_CUDA
#include "tests/emulator/driver.hpp"
#endif

namespace ricci::test {
namespace {

Method following(const Order& order) {
  return {.make_plan = [order](const Problem& problem, Options options) {
    options.order = order;
    return compile(problem.expression, problem.inputs, options);
  }};
}

Plan compile_in_random_slices(const Problem& problem, Options options) {
  Random random(problem.seed);
  std::set<std::int64_t> labels;
  for (const syntax::Term& term : syntax::parse_einsum(problem.expression).inputs) {
    for (const syntax::Label& label : term.labels) {
      if (!label.is_ellipsis()) labels.insert(label.key);
    }
  }
  options.order = random_path(random, problem.inputs.size());
  for (const std::int64_t label : labels) {
    if (options.order->slices.size() < 3 && random.chance(0.5)) {
      options.order->slices.push_back({label, random.between(1, 4)});
    }
  }
  return compile(problem.expression, problem.inputs, options);
}

RICCI_CONFORMANCE_TEST("random einsums match the reference in any order and slices", "[random][slices]") {
  const int count = is_emulated(device) ? 8 : 120;
  check_all(random_problems(6'000'000, count, {.size = 3000, .min_operands = 2, .max_operands = 5}), device,
            {.make_plan = compile_in_random_slices});
}

RICCI_CONFORMANCE_TEST("more is sliced than an order asks for, if the memory limit needs that", "[slices]") {
  // The extents are primes, so a last slice is thinner.
  const Problem problem{"ij,jk,kl->il", specs("f32[67,3] f32[3,71] f32[71,5]")};
  const auto make_plan = [](const Problem& each, Options options) {
    options.order = Order{{{0, 1}, {0, 1}}, {{'i', 32}}};
    options.memory_limit = 4000;
    const Plan plan = compile(each.expression, each.inputs, options);
    if (plan.workspace_bytes() > 4000) throw Error(ErrorKind::internal, "the plan is past its limit");
    return plan;
  };
  check(problem, device, {.make_plan = make_plan});
}

RICCI_CONFORMANCE_TEST("a sliced output may lie in an input's memory", "[slices][aliasing]") {
  const Problem problem{.expression = "ij,jk,kl->il", .inputs = specs("i32[8,8] i32[8,8] i32[8,8]"), .overlap = {{2}}};
  check(problem, device, following({{{0, 1}, {0, 1}}, {{'i', 2}}}));
}

RICCI_CONFORMANCE_TEST("many slices add up without losing the small ones", "[slices]") {
  const std::int64_t count = 300;
  std::vector<float> values(count, 0x1p-25F);
  values.front() = 1;
  const Tensor terms = Tensor::from_values(values, {count}, device);
  const Tensor ones = Tensor::from_values(std::vector<float>(count, 1), {count}, device);
  const auto sum = einsum("i,i->", {terms, ones}, {.order = Order{{{0, 1}}, {{'i', 1}}}}).item<float>();
  CHECK(sum == static_cast<float>(1 + (count - 1) * 0x1p-25));
}

TEST_CASE("products in statements are sliced to fit a memory limit", "[conformance][cpu][slices]") {
  // No order of this product has small temporaries, and it is too much work to leave unfactored.
  const std::string product = "A[a,b,c] * B[a,d,e] * C[b,d,f] * D[c,e,f+1]";
  const std::string names = "A=f32[9,9,9] B=f32[9,9,9] C=f32[9,9,8] D=f32[9,9,9] ";
  const std::vector<ProgramProblem> problems = {
      {"s = " + product + " where f < 8", names},
      {"U[a] = 2 * x[a]; y[a] = relu(" + product + " * U[a]) + U[a] where f < 8", names + "x=f32[9] U y"},
      {"x[a] += alpha * " + product + " where f < 8; z[a] = x[a] * x[a]", names + "x=f32[9] alpha=0.5 z"},
      {"y[a] = " + product + " where f < 8; t[b] = y[a] * " + product + " where f < 8", names + "y=f64[9] t"},
  };
  const auto make_plan = [](const std::string& text, const std::vector<NamedSpec>& given, Options options) {
    options.memory_limit = 8000;
    const Plan plan = compile(text, given, options);
    if (plan.workspace_bytes() > 8000 || plan.explain().find(" slices, at an overhead of ") == std::string::npos) {
      throw Error(ErrorKind::internal, "the plan is not sliced to fit:\n" + plan.explain());
    }
    return plan;
  };
  check_programs(problems, cpu_device(), {.make_plan = make_plan, .least_decided = 0.3});
}

/// Integers wrap, so every order gives the same bits.
std::vector<Tensor> random_operands(const Network& network, Device device) {
  std::vector<Tensor> operands;
  operands.reserve(network.shapes.size());
  for (const Shape& shape : network.shapes) {
    operands.push_back(Tensor::random<std::int64_t>(shape, device, operands.size()));
  }
  return operands;
}

std::vector<std::int64_t> contract(const Plan& plan, const std::vector<Tensor>& operands) {
  const Tensor result = Tensor::empty<std::int64_t>(plan.outputs().front().shape, operands.front().device());
  plan.run(operands, {&result, 1});
  return result.to_vector<std::int64_t>();
}

TEST_CASE("a network gives one value under every limit", "[conformance][cpu][slices]") {
  const Device device = cpu_device();
  const Network network = lattice(5, 4);
  const std::vector<Tensor> operands = random_operands(network, device);
  const auto plan_for = [&](std::size_t limit) {
    return compile(network.labels, network.specs(DType::i64), {.device = device, .memory_limit = limit});
  };
  const Plan whole = plan_for(SIZE_MAX);
  for (const std::size_t share : {2, 4}) {
    const Plan sliced = plan_for(whole.workspace_bytes() / share);
    CHECK(sliced.workspace_bytes() <= whole.workspace_bytes() / share);
    CHECK(contract(sliced, operands) == contract(whole, operands));
    const Plan again = compile(network.labels, network.specs(DType::i64), {.device = device, .order = sliced.order()});
    CHECK(again.order().slices == sliced.order().slices);
    CHECK(again.flops() == sliced.flops());
  }
}

RICCI_CONFORMANCE_TEST("hundreds of small steps share a few kernels", "[slices]") {
  constexpr std::int64_t count = 300;
  Random random(4);
  Network network{chain(count)};
  for (std::int64_t extent = 1; std::ssize(network.shapes) < count; extent = network.shapes.back().back()) {
    network.shapes.push_back({extent, random.between(2, 12)});
  }
  const std::vector<Tensor> operands = random_operands(network, device);
  std::vector<std::uint64_t> row = {1};
  for (const Tensor& matrix : operands) {
    const std::vector<std::int64_t> values = matrix.to_vector<std::int64_t>();
    std::vector<std::uint64_t> next(matrix.shape().back());
    for (std::size_t i = 0; i < values.size(); ++i) next[i % next.size()] += row[i / next.size()] * values[i];
    row = next;
  }

  const Plan plan = compile(network.labels, network.specs(DType::i64), {.device = device});
  std::set<std::string> sources;
  for (const Kernel& kernel : plan.kernels()) sources.insert(kernel.source());
  CHECK(plan.kernels().size() == count - 1);
  CHECK(sources.size() <= 6);
  CHECK(contract(plan, operands) == std::vector<std::int64_t>(row.begin(), row.end()));
}

TEST_CASE("tiny steps of many loads keep their own kernels", "[conformance][cpu][slices]") {
  // Each sum has another length, and too many loads for its strides to be arguments.
  std::string text;
  std::string names = "x=i32[200]";
  for (int output = 0; output < 34; ++output) {
    text += fmt::format("y{0}[i] = x[{0}]", output);
    for (int term = 0; term < 90; ++term) text += fmt::format(" + x[i + {}]", term);
    text += fmt::format(" where i < {}\n", output + 2);
    names += fmt::format(" y{}", output);
  }
  check_program({text, names}, cpu_device());
}

#if RICCI_HAS_CUDA
TEST_CASE("slices are replayed as a graph", "[cuda][slices]") {
  const Problem problem{"ab,bc,cd,de,ea->", specs("f32[16,6] f32[6,6] f32[6,6] f32[6,6] f32[6,16]")};
  const Device device = cuda_device();
  const std::size_t before = emulator::count_graph_launches();
  check(problem, device, following({{{0, 1}, {0, 3}, {0, 2}, {0, 1}}, {{'a', 2}}}));
  if (emulated()) CHECK(emulator::count_graph_launches() >= before + 8);
}
#endif

}  // namespace
}  // namespace ricci::test
