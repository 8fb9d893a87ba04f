#include <array>
#include <bit>
#include <future>
#include <nlohmann/json.hpp>

#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

const Spec square{DType::f32, {2, 2}};

/// Three 12 x 12 matrices, which are cheaper to multiply in two steps than in one.
struct Chain {
  Device device;
  Tensor matrix = counting({12, 12}, device);
  Tensor identity = make_identity(device);
  Tensor output = Tensor::zeros<float>({12, 12}, device);
  Plan plan = compile("ij,jk,kl->il", {matrix.spec(), matrix.spec(), matrix.spec()}, {.device = device});

  static Tensor make_identity(Device device) {
    Floats values(144);
    for (std::size_t i = 0; i < values.size(); i += 13) values[i] = 1;
    return Tensor::from_values(values, {12, 12}, device);
  }

  void run(const Tensor& result, const RunOptions& options = {}) const {
    plan.run({identity, matrix, identity}, {result}, options);
  }

  bool holds_product(const Tensor& result) const { return result.to_vector<float>() == matrix.to_vector<float>(); }
};

DEVICE_TEST_CASE(one_shot, "one-shot calls plan for what they are given") {
  const Tensor a = counting({2, 2}, device);
  const Tensor product = einsum("ij,jk", a, a);
  CHECK(product.device() == device);
  CHECK(product.to_vector<float>() == Floats{2, 3, 6, 11});
  CHECK(einsum(LabelLists{{{7, 7}}}, {a}, {.dtype = DType::f64}).item<double>() == 3);
  CHECK(einsum("ij->i", counting({2, 0}, device)).to_vector<float>() == Floats{0, 0});
  CHECK(einsum("ij->j", counting({2, 0}, device)).size() == 0);
  einsum_into("ij->ji", {a}, a);
  CHECK(a.to_vector<float>() == Floats{0, 2, 1, 3});

  CHECK_REFUSED(einsum("ij", std::span<const Tensor>()), shape, "at least one operand");
  CHECK_REFUSED(einsum("ij", {a}, {.precision = std::bit_cast<Precision>('?')}), argument, "unknown precision");
  CHECK_REFUSED(einsum("ij", {a}, {.dtype = std::bit_cast<DType>('?')}), type, "unknown element type");
  CHECK_REFUSED(einsum_into("ij->ij", {a}, a.as_strided({2, 2}, {1, 1})), argument, "overlap itself");
  CHECK_REFUSED(einsum_into("ij->ij", {a}, view(a.data(), DType::f32, {2, 2}, {}, device)), argument, "read-only");
}

DEVICE_TEST_CASE(misfits, "a plan refuses tensors that do not fit, and writes nothing") {
  const Plan plan = compile("ij,jk->ik", {square, square}, {.device = device});
  const Tensor a = counting({8}, device).as_strided({2, 2}, {});
  const Tensor out = Tensor::zeros<float>({2, 2}, device);
  CHECK_REFUSED(plan.run({a}, {out}), shape, "takes 2 inputs, but got 1");
  CHECK_REFUSED(plan.run({a, a}, {out, out}), shape, "takes 1 output, but got 2");
  CHECK_REFUSED(plan.run({a, Tensor::zeros<double>({2, 2}, device)}, {out}), type, "input 1");
  CHECK_REFUSED(plan.run({a, a.as_strided({2, 3}, {})}, {out}), shape, "it is f32[2,3], but the plan is for f32[2,2]");
  CHECK_REFUSED(plan.run({a.as_strided({2, 2}, {1, 2}), a}, {out}), argument, "strides");
  CHECK_REFUSED(plan.run({a.as_strided({2, 2}, {}, 1), a}, {out}), argument, "alignment");
  CHECK_REFUSED(plan.run({a, a}, {out.as_strided({2, 2}, {0, 1})}), argument, "overlap itself");
  CHECK_REFUSED(plan.run({a, a}, {view(out.data(), DType::f32, {2, 2}, {}, device)}), argument, "read-only");
  CHECK_REFUSED(plan.run({a, out}, {out}), argument, "output 0 overlaps input 1");
  CHECK(out.to_vector<float>() == Floats(4));

  plan.run({a, a}, {a.as_strided({2, 2}, {}, 4)});  // Ranges that only touch do not alias.
  CHECK(a.as_strided({8}, {}).to_vector<float>() == Floats{0, 1, 2, 3, 2, 3, 6, 11});
}

DEVICE_TEST_CASE(aliases, "a declared alias runs in place") {
  const Plan plan = compile("ij,jk->ik", {square, square}, {.device = device, .aliases = {{.output = 0, .input = 1}}});
  const Tensor a = counting({2, 2}, device);
  const Tensor b = counting({2, 2}, device);
  plan.run({a, b}, {b});
  CHECK(b.to_vector<float>() == Floats{2, 3, 6, 11});
  CHECK_REFUSED(plan.run({a, b}, {a}), argument, "output 0 overlaps input 0");
  CHECK_REFUSED(compile("ij->ji", {square}, {.device = device, .aliases = {{0, 1}}}), argument, "an alias names");
}

DEVICE_TEST_CASE(workspaces, "a plan runs in the caller's workspace, if that is fit") {
  const Chain chain{device};
  const std::size_t bytes = chain.plan.workspace_bytes();
  REQUIRE(bytes >= 144 * sizeof(float));
  const Tensor memory = Tensor::zeros<float>({static_cast<std::int64_t>(bytes)}, device);
  auto* start = static_cast<char*>(memory.mutable_data());
  CHECK_REFUSED(chain.run(chain.output, {.workspace = start, .workspace_bytes = bytes - 1}), memory, "the plan needs");
  CHECK_REFUSED(chain.run(chain.output, {.workspace = start + 16, .workspace_bytes = bytes}), argument, "misaligned");
  CHECK_REFUSED(chain.run(memory.as_strided({12, 12}, {}), {.workspace = start, .workspace_bytes = bytes}), argument,
                "the workspace overlaps");
  CHECK(memory.to_vector<float>() == Floats(bytes));

  chain.run(chain.output, {.workspace = start, .workspace_bytes = bytes});
  CHECK(chain.holds_product(chain.output));
  CHECK(memory.to_vector<float>() != Floats(bytes));
}

DEVICE_TEST_CASE(shared_plan, "threads share a plan") {
  const Chain chain{device};
  const auto work = [&] {
    const Tensor result = Tensor::zeros<float>({12, 12}, device);
    for (int round = 0; round < 5; ++round) chain.run(result);
    return chain.holds_product(result);
  };
  std::array<std::future<bool>, 4> outcomes;
  for (std::future<bool>& outcome : outcomes) outcome = std::async(std::launch::async, work);
  for (std::future<bool>& outcome : outcomes) CHECK(outcome.get());
}

DEVICE_TEST_CASE(reports, "a plan explains itself in three forms") {
  const Plan plan = Chain{device}.plan;
  CHECK(plan.flops() == 2 * 2 * 12 * 12 * 12);
  CHECK(plan.bytes() == 6 * 144 * sizeof(float));

  const auto json = nlohmann::json::parse(plan.explain(ReportFormat::json));
  CHECK(json.at("flops") == plan.flops());
  CHECK(json.at("bytes") == plan.bytes());
  CHECK(json.at("workspace_bytes") == plan.workspace_bytes());
  REQUIRE(json.at("kernels").size() == plan.kernels().size());
  CHECK(json.at("kernels").at(0).at("family") == plan.kernels()[0].family());

  const std::string text = plan.explain();
  for (const auto& step : json.at("steps")) CHECK(mentions(text, step.at("description").get<std::string>()));
  for (const auto& kernel : json.at("kernels")) CHECK(mentions(text, kernel.at("schedule").get<std::string>()));

  const std::string dot = plan.explain(ReportFormat::dot);
  for (const char* part : {"digraph", "in1 -> step0;", "step0 -> step1;", "step1 -> out0;"}) CHECK(mentions(dot, part));
}

TEST_CASE("a kernel for the CPU shows each of its stages", "[runtime]") {
  const Kernel kernel = compile("ij->i", {square}, {.device = cpu_device()}).kernels().at(0);
  CHECK(mentions(kernel.code(CodeStage::ir), "sum"));
  CHECK(mentions(kernel.code(CodeStage::llvm), "define"));
  CHECK(mentions(kernel.code(CodeStage::assembly), kernel.name() + ":"));
  CHECK_REFUSED(kernel.code(CodeStage::ptx), argument, "its stages are ir, source, llvm and asm");
}

TEST_CASE("a plan for a target that is not here explains and emits", "[runtime][cuda]") {
  cuda_device();
  const Plan plan = compile("ij->i", {square}, {.target = "sm_86"});
  CHECK(mentions(plan.explain(), "on sm_86"));
  const Kernel& kernel = plan.kernels().at(0);
  CHECK(mentions(kernel.code(CodeStage::cuda), kernel.name()));
  CHECK(mentions(kernel.code(CodeStage::ptx), ".target sm_86"));
  CHECK_FALSE(kernel.code(CodeStage::cubin).empty());
  CHECK_REFUSED(kernel.code(CodeStage::llvm), argument, "its stages are ir, source, cuda");
  CHECK_REFUSED(compile("ij->i", {square}, {.target = "hopper"}), argument, "unknown target");
}

TEST_CASE("tensors, options and plans must agree on the device", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Tensor host = counting({2, 2});
  const Tensor gpu = counting({2, 2}, device);
  CHECK_REFUSED(einsum("ij,jk", gpu, host), argument, "input 0 is on cuda:0, but input 1 is on cpu");
  CHECK_REFUSED(einsum_into("ij->ji", {gpu}, host), argument, "output 0 is on cpu");
  CHECK_REFUSED(einsum("ij", {host}, {.device = device}), argument, "the options ask for cuda:0");
  CHECK_REFUSED(compile("ij", {square}, {.device = device, .target = "cpu"}), argument, "does not fit the device");
  const Plan plan = compile("ij->ji", {square}, {.device = device});
  CHECK_REFUSED(plan.run({host}, {counting({2, 2})}), argument, "but the tensors are on cpu");
}

DEVICE_TEST_CASE(measuring, "a report measures each step, and reports no gather of its own") {
  const Plan plan = compile("t[i] = x[7 * ids[i]]\ny[j] = t[i] * t[i] + j where j < 3",
                            {{"x", parse_spec("f32[9]")}, {"ids", parse_spec("i32[40]")}}, {.device = device});
  const std::string report = plan.explain(ReportFormat::text, {.measure = true});
  CHECK(mentions(report, "on " + device.name()));
  CHECK(mentions(report, "  line 2: y[j] = "));
  CHECK_NOTHROW(synchronize(device));
  CHECK_REFUSED(plan.explain(ReportFormat::text, {.threads = 1}), argument, "measuring");
}

}  // namespace
}  // namespace ricci::test
