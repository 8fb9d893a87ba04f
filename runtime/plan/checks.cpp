#include "runtime/plan/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::runtime {
namespace {

/// A call's inputs, or its outputs.
struct Side {
  const Signature& signature;
  std::span<const Tensor> tensors;
  bool is_output;

  std::string name(std::size_t index) const { return is_output ? signature.output(index) : signature.input(index); }
};

void check_outputs(const Signature& signature, std::span<const Tensor> outputs) {
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (!outputs[index].writable()) {
      fail(ErrorKind::argument, "{} is read-only: it is a view of const memory", signature.output(index));
    }
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
      if (!outputs[index].state().overlaps(outputs[earlier].state())) continue;
      fail(ErrorKind::argument, "{} and {} are both written, so they may not overlap, but they share an element",
           signature.output(earlier), signature.output(index));
    }
  }
}

void check_aliases(const Recipe& recipe, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      const Tensor::State& written = outputs[output].state();
      const Tensor::State& read = inputs[input].state();
      if (recipe.checks.assigns_parts && recipe.signature.outputs[output] == recipe.signature.inputs[input] &&
          !written.is_same_view(read)) {
        fail(ErrorKind::argument,
             "the statements assign a part of a tensor, so the input and the output {} must be one view",
             recipe.signature.input(input));
      }
      if (!written.overlaps(read)) continue;
      const auto declares = [&](bool is_exact) {
        return std::ranges::count(recipe.aliases, Alias{output, input, is_exact}) > 0;
      };
      if (declares(false) || (declares(true) && written.is_same_view(read))) continue;
      fail(ErrorKind::argument, "{} overlaps {}, which the plan's Options::aliases {}", recipe.signature.output(output),
           recipe.signature.input(input), declares(true) ? "allows only for the very same view" : "does not declare");
    }
  }
}

bool fits(std::int64_t value, DType integer) {
  const std::size_t bits = 8 * size_of(integer);
  if (ir::class_of(integer) == ir::TypeClass::unsigned_integer) return value >= 0 && (bits == 64 || value >> bits == 0);
  const std::int64_t sign = value >> (bits - 1);
  return sign == 0 || sign == -1;
}

}  // namespace

std::optional<Device> check_tensors(const Signature& signature, std::span<const Tensor> inputs,
                                    std::span<const Tensor> outputs) {
  const Side read{signature, inputs, false};
  const Side written{signature, outputs, true};
  const Side& first = inputs.empty() ? written : read;
  if (first.tensors.empty()) return std::nullopt;
  const Device device = first.tensors.front().device();
  for (const Side& side : {read, written}) {
    for (std::size_t index = 0; index < side.tensors.size(); ++index) {
      if (side.tensors[index].device() == device) continue;
      fail(ErrorKind::argument, "the tensors are on different devices: {} is on {}, but {} is on {}", first.name(0),
           to_string(device), side.name(index), to_string(side.tensors[index].device()));
    }
  }
  check_outputs(signature, outputs);
  return device;
}

Device check_call(const Recipe& recipe, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  if (outputs.size() != recipe.outputs.size()) {
    fail(ErrorKind::shape, "the plan takes {}, but got {}", counted(recipe.outputs.size(), "output"), outputs.size());
  }
  const Device device = check_tensors(recipe.signature, inputs, outputs).value();
  if (!fits_target(device, recipe.target)) {
    fail(ErrorKind::argument, "the plan is for {}, but the tensors are on {}", recipe.target, to_string(device));
  }
  check_aliases(recipe, inputs, outputs);
  return device;
}

void check_threads(int threads) {
  constexpr int most = 1024;  // OpenMP ends the process if it cannot start a thread.
  if (threads < 0 || threads > most) {
    fail(ErrorKind::argument, "the number of threads is {}, but it must be from 1 to {}, or 0 for the default", threads,
         most);
  }
}

void check_workspace(const void* data, std::size_t bytes, std::span<const Tensor> inputs,
                     std::span<const Tensor> outputs) {
  if (bytes == 0) return;
  const Addresses workspace = Addresses::of(data, bytes);
  if (workspace.begin % compiler::workspace_alignment != 0) {
    fail(ErrorKind::argument, "the workspace is misaligned: {:#x} is not a multiple of {}", workspace.begin,
         compiler::workspace_alignment);
  }
  const auto overlaps = [&](const Tensor& tensor) { return workspace.meets(tensor.state().addresses); };
  if (std::ranges::any_of(inputs, overlaps) || std::ranges::any_of(outputs, overlaps)) {
    fail(ErrorKind::argument, "the workspace overlaps an input or an output");
  }
}

void check_scalar(const Recipe& recipe, std::size_t index, const Number& number) {
  const compiler::ScalarSpec& planned = recipe.signature.scalars[index];
  if (number.kind() != planned.kind) {
    fail(ErrorKind::type, "the number {} does not fit the plan in its kind: it is {}, but the plan's is {}",
         planned.name, describe_kind(number.kind()), describe_kind(planned.kind));
  }
  const auto* integer = std::get_if<std::int64_t>(&number.value());
  if (integer == nullptr) return;
  if (planned.value && planned.value != *integer) {
    fail(ErrorKind::argument, "{} is {}, but the plan is for {}: a value in a subscript or a bound is part of the plan",
         planned.name, *integer, *planned.value);
  }
  for (const ir::Checks::Fit& fit : recipe.checks.fits) {
    if (fit.scalar != index || fits(*integer, fit.type)) continue;
    fail(ErrorKind::type, "{} is {}, which does not fit {}, the type of the values beside it", planned.name, *integer,
         to_string(fit.type));
  }
}

}  // namespace ricci::runtime
