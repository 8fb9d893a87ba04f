#include <algorithm>
#include <bit>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/float_mode.hpp"
#include "ricci/block_tensor.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/blocks/operand.hpp"
#include "runtime/blocks/plan.hpp"
#include "runtime/one_shot/planner.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/workspace.hpp"

namespace ricci {
namespace {

using runtime::anchor_of;
using runtime::tensors_of;

/// The operands of a call, in the type that its arithmetic has.
struct Converted {
  Device device = Device::cpu();
  DType result_type = DType::f32;
  std::vector<BlockOperand> operands{};

  DType type() const { return ir::arithmetic_type(result_type); }
};

BlockOperand as_type(const BlockOperand& operand, DType type, Stream stream) {
  if (runtime::serves_as(operand, type)) return operand;
  BlockOperand made = runtime::empty_like(operand, type, stream);
  runtime::copy_elements(operand, made, stream);
  return made;
}

void check_conversion(std::string_view subject, DType from, DType to) {
  if (ir::can_cast(from, to) && !ir::loses_kind(from, to)) return;
  fail(ErrorKind::type, "{} is {}, which cannot be converted to {}", subject, to_string(from), to_string(to));
}

Converted convert(std::span<const BlockOperand> operands, const BlockOperand* output, const Options& options) {
  if (operands.empty()) fail(ErrorKind::shape, "an einsum needs at least one operand");
  if (!options.outputs.empty() || (options.order && !options.order->slices.empty())) {
    fail(ErrorKind::argument, "a block-sparse einsum takes neither Options::outputs nor an order with slices");
  }
  runtime::check_threads(options.threads);
  std::vector<Tensor> anchors;
  std::vector<DType> types;
  for (const BlockOperand& operand : operands) types.push_back(anchors.emplace_back(anchor_of(operand)).dtype());
  const std::span written(output != nullptr ? &anchor_of(*output) : nullptr, output != nullptr ? 1 : 0);
  Converted made{runtime::device_of({}, anchors, written, options), options.dtype.value_or(ir::promote(types))};
  if (!ir::is_known(made.result_type) || !ir::is_inexact(made.result_type)) {
    fail(ErrorKind::type, "a block-sparse einsum needs a floating or complex type: convert the data, or give a dtype");
  }
  for (const DType type : types) check_conversion("an operand", type, made.result_type);
  if (output != nullptr) check_conversion("the result", made.result_type, anchor_of(*output).dtype());
  for (const BlockOperand& operand : operands) {
    made.operands.push_back(as_type(as_type(operand, made.result_type, options.stream), made.type(), options.stream));
  }
  return made;
}

runtime::Addresses range_of(const BlockOperand& operand) {
  runtime::Addresses range = anchor_of(operand).state().addresses;
  for (const Tensor& tensor : tensors_of(operand)) {
    const runtime::Addresses own = tensor.state().addresses;
    if (own.bytes() > 0) range = {std::min(range.begin, own.begin), std::max(range.end, own.end)};
  }
  return range;
}

void execute(const runtime::BlockPlan& plan, const Converted& call, const BlockOperand& output,
             const Options& options) {
  if (plan.clears_output) {
    const Tensor& dense = anchor_of(output);
    copy(Tensor::zeros(dense.dtype(), {}, call.device, options.stream).as_strided(dense.shape(), Strides(dense.rank())),
         dense, options.stream);
  }
  const DefaultFloatMode mode;
  const runtime::Workspace workspace(plan.workspace_bytes, call.device, runtime::run_options(options));
  std::vector<std::int64_t> addresses;
  std::vector<Tensor> inputs;
  const auto add_address = [&](const BlockOperand& each) {
    addresses.push_back(static_cast<std::int64_t>(anchor_of(each).state().address()));
  };
  for (const BlockOperand& operand : call.operands) {
    add_address(operand);
    std::ranges::copy_if(tensors_of(operand), std::back_inserter(inputs),
                         [](const Tensor& tensor) { return tensor.state().memory.record != nullptr; });
  }
  add_address(output);
  for (const std::int64_t offset : plan.temporaries) {
    addresses.push_back(std::bit_cast<std::int64_t>(workspace.data()) + offset);
  }
  plan.runner.run({call.device, options.stream, options.threads, addresses, inputs, tensors_of(output)});
}

}  // namespace

BlockTensor einsum(Expression expression, std::span<const BlockOperand> operands, const Options& options) {
  const Converted call = convert(operands, nullptr, options);
  const auto plan = runtime::find_plan({expression, call.operands, nullptr, options});
  const BlockStructure& structure = plan->result.value();
  BlockTensor result(structure, runtime::new_output({call.result_type, {structure.size()}}, call.device, options));
  if (runtime::serves_as(result, call.type())) {
    execute(*plan, call, result, options);
  } else {
    const BlockOperand wide = runtime::empty_like(result, call.type(), options.stream);
    execute(*plan, call, wide, options);
    runtime::copy_elements(wide, result, options.stream);
  }
  return result;
}

void einsum_into(Expression expression, std::span<const BlockOperand> operands, const BlockOperand& output,
                 const Options& options) {
  const Converted call = convert(operands, &output, options);
  if (!std::ranges::all_of(tensors_of(output), &Tensor::writable)) {
    fail(ErrorKind::argument, "the output is read-only: it is a view of const memory");
  }
  const runtime::Addresses written = range_of(output);
  const bool is_direct =
      runtime::serves_as(output, call.type()) &&
      std::ranges::none_of(call.operands, [&](const BlockOperand& read) { return range_of(read).meets(written); });
  const BlockOperand target = is_direct ? output : runtime::empty_like(output, call.type(), options.stream);
  execute(*runtime::find_plan({expression, call.operands, &target, options}), call, target, options);
  if (!is_direct) runtime::copy_elements(target, output, options.stream);
}

}  // namespace ricci
