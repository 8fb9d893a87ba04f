#include "runtime/mpi/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"

namespace ricci::mpi {
namespace {

void check_call(const Plan::State& plan, std::span<const Tensor> inputs, const Tensor& output) {
  if (inputs.size() != plan.inputs.size()) {
    fail(ErrorKind::shape, "the plan takes {} but was given {}", counted(plan.inputs.size(), "operand"), inputs.size());
  }
  for (std::size_t operand = 0; operand < inputs.size(); ++operand) {
    const Spec wanted = ir::normalize(plan.inputs[operand]);
    Spec given = ir::normalize(inputs[operand].spec());
    given.alignment = std::min(given.alignment, wanted.alignment);
    if (given == wanted) continue;
    fail(ErrorKind::shape, "operand {} is {}, but the plan is for {}", operand, to_string(given), to_string(wanted));
  }
  if (output.shape() != plan.output.shape || !ir::can_cast(plan.output.dtype, output.dtype())) {
    fail(ErrorKind::shape, "the output is {}, but the result is {}", to_string(output.spec()), to_string(plan.output));
  }
  ir::validate_writable(output.spec(), "the output");
  if (!output.writable()) fail(ErrorKind::argument, "the output is read-only");
  const auto check_device = [&](const Tensor& tensor) {
    if (tensor.device() == plan.device) return;
    fail(ErrorKind::argument, "a tensor is on {}, but the plan is for {}", to_string(tensor.device()),
         to_string(plan.device));
  };
  std::ranges::for_each(inputs, check_device);
  check_device(output);
}

Tensor add_up_parts(const Plan::State& plan, std::span<const Tensor> inputs, const RunOptions& options) {
  const Tensor total = Tensor::zeros(plan.total.dtype, plan.total.shape, plan.device, options.stream);
  for (const auto& [part, contraction, adding] : plan.tasks) {
    std::vector<Tensor> windows;
    windows.reserve(inputs.size());
    for (const Window& window : part.inputs) windows.push_back(window.of(inputs[windows.size()]));
    const Tensor window = part.output.of(total);
    const Tensor result = adding ? Tensor::empty(window.dtype(), window.shape(), plan.device, options.stream) : window;
    contraction.run(windows, {&result, 1}, options);
    if (adding) {
      adding->run({{"total", window}, {"part", result}}, {.stream = options.stream, .threads = options.threads});
    }
  }
  return total;
}

}  // namespace

void Plan::run(std::span<const Tensor> inputs, const Tensor& output, const RunOptions& options) const {
  const State& plan = *state_;
  plan.peers.check_usable();
  std::optional<Tensor> total;
  plan.peers.together([&] {
    check_call(plan, inputs, output);
    total = plan.combiner.stage(add_up_parts(plan, inputs, options), options.stream);
  });
  plan.combiner.add(*total, options.stream);
  plan.peers.together([&] {
    copy(*total, output, options.stream);
    synchronize(plan.device, options.stream);
  });
}

const Spec& Plan::output() const { return state_->output; }
Device Plan::device() const { return state_->device; }
const Order& Plan::order() const { return state_->order; }

std::size_t Plan::workspace_bytes() const {
  std::size_t bytes = 0;
  for (const Task& task : state_->tasks) bytes = std::max(bytes, task.plan.workspace_bytes());
  return bytes;
}

std::string Plan::explain() const {
  const State& plan = *state_;
  return fmt::format("{}: {}, and {} adds them up\nrank {} has {} on {}\n{}", counted(plan.peers.size(), "rank"),
                     plan.division, plan.combiner.uses_nccl() ? "NCCL" : "MPI", plan.peers.rank(),
                     counted(plan.tasks.size(), "part"), to_string(plan.device),
                     plan.tasks.empty() ? "" : '\n' + plan.tasks.front().plan.explain());
}

Tensor einsum(MPI_Comm communicator, Expression expression, std::span<const Tensor> operands, const Options& options) {
  std::vector<Spec> specs;
  specs.reserve(operands.size());
  for (const Tensor& operand : operands) specs.push_back(operand.spec());
  Options settled = options;
  settled.local.stream = {};
  settled.local.allocator = nullptr;
  settled.local.threads = 0;
  if (!settled.local.device && !operands.empty()) settled.local.device = operands.front().device();
  const Plan plan = compile(communicator, expression, specs, settled);
  const Stream stream = options.local.stream;
  std::optional<Tensor> output;
  Communicator(communicator).together([&] {
    output = Tensor::empty(plan.output().dtype, plan.output().shape, plan.device(), stream);
  });
  plan.run(operands, *output,
           {.stream = stream, .allocator = options.local.allocator, .threads = options.local.threads});
  return *output;
}

}  // namespace ricci::mpi
