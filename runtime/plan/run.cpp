// Every check comes before the first launch, and none allocates unless it fails.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "compiler/ir/layout.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"
#include "ricci/plan.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/tensor/state.hpp"

namespace ricci {
namespace {

using runtime::Addresses;
using runtime::Recipe;

void check_fit(const Tensor& tensor, const Spec& planned, std::string_view role, std::size_t index) {
  const Spec& given = tensor.state().normalized;
  const auto refuse = [&](ErrorKind kind, std::string_view difference) {
    if (role == "output") ir::validate_writable(given, fmt::format("output {}", index));
    fail(kind, "{} {} does not fit the plan in its {}: it is {}, but the plan is for {}", role, index, difference,
         to_string(given), to_string(planned));
  };
  if (given.dtype != planned.dtype) refuse(ErrorKind::type, "type");
  if (given.shape != planned.shape) refuse(ErrorKind::shape, "shape");
  if (given.strides != planned.strides) refuse(ErrorKind::argument, "strides");
  if (given.alignment < planned.alignment) refuse(ErrorKind::argument, "alignment");
}

void check_fit(std::span<const Tensor> tensors, const std::vector<Spec>& planned, std::string_view role) {
  if (tensors.size() != planned.size()) {
    fail(ErrorKind::shape, "the plan takes {}, but got {}", counted(planned.size(), role), tensors.size());
  }
  for (std::size_t index = 0; index < tensors.size(); ++index) check_fit(tensors[index], planned[index], role, index);
}

void check_aliases(const Recipe& recipe, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      if (outputs[output].state().addresses.meets(inputs[input].state().addresses) &&
          std::ranges::count(recipe.aliases, Alias{output, input}) == 0) {
        fail(ErrorKind::argument, "output {} overlaps input {}, which the plan's Options::aliases does not declare",
             output, input);
      }
    }
  }
}

void check_workspace(const Recipe& recipe, const RunOptions& options, std::span<const Tensor> inputs,
                     std::span<const Tensor> outputs) {
  if (std::cmp_less(options.workspace_bytes, recipe.workspace_bytes)) {
    fail(ErrorKind::memory, "the workspace has {} bytes, but the plan needs {}", options.workspace_bytes,
         recipe.workspace_bytes);
  }
  const Addresses workspace = Addresses::of(options.workspace, recipe.workspace_bytes);
  if (workspace.begin % compiler::workspace_alignment != 0) {
    fail(ErrorKind::argument, "the workspace is misaligned: {:#x} is not a multiple of {}", workspace.begin,
         compiler::workspace_alignment);
  }
  const auto overlaps = [&](const Tensor& tensor) { return workspace.meets(tensor.state().addresses); };
  if (std::ranges::any_of(inputs, overlaps) || std::ranges::any_of(outputs, overlaps)) {
    fail(ErrorKind::argument, "the workspace overlaps an input or an output");
  }
}

}  // namespace

Device runtime::check_call(std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  if (inputs.empty()) fail(ErrorKind::shape, "an einsum needs at least one operand");
  const Device device = inputs.front().device();
  for (const auto& [role, tensors] : {std::pair("input", inputs), std::pair("output", outputs)}) {
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      if (tensors[index].device() == device) continue;
      fail(ErrorKind::argument, "the tensors are on different devices: input 0 is on {}, but {} {} is on {}",
           to_string(device), role, index, to_string(tensors[index].device()));
    }
  }
  if (const auto found = std::ranges::find(outputs, false, &Tensor::writable); found != outputs.end()) {
    fail(ErrorKind::argument, "output {} is read-only: it is a view of const memory", found - outputs.begin());
  }
  return device;
}

void Plan::run(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const RunOptions& options) const {
  const Recipe& recipe = *state_->recipe;
  check_fit(inputs, recipe.inputs, "input");
  check_fit(outputs, recipe.outputs, "output");
  const Device device = runtime::check_call(inputs, outputs);
  if ((device == Device::cpu()) != (recipe.target == runtime::cpu_target)) {
    fail(ErrorKind::argument, "the plan is for {}, but the tensors are on {}", recipe.target, to_string(device));
  }
  check_aliases(recipe, inputs, outputs);

  void* workspace = options.workspace;
  std::optional<Tensor> own_workspace;
  if (recipe.workspace_bytes > 0 && workspace != nullptr) check_workspace(recipe, options, inputs, outputs);
  if (recipe.workspace_bytes > 0 && workspace == nullptr) {
    own_workspace = Tensor::empty(DType::u8, {recipe.workspace_bytes}, device, options.stream);
    workspace = own_workspace->mutable_data();
  }
  state_->runner({device, options.stream, inputs, outputs, static_cast<std::byte*>(workspace)});
}

}  // namespace ricci
