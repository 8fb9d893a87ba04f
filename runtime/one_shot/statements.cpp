#include "ricci/statements.hpp"

#include <algorithm>

#include "compiler/support/fail.hpp"
#include "runtime/base/per_thread.hpp"
#include "runtime/cache/interfaces.hpp"
#include "runtime/one_shot/recent.hpp"

namespace ricci {
namespace {

using runtime::RecentCalls;

/// The tensors of those names that are bound.
std::vector<Tensor> look_up(std::span<const Binding> bindings, std::span<const std::string> names) {
  std::vector<Tensor> tensors;
  tensors.reserve(names.size());
  for (const std::string& name : names) {
    const auto found = std::ranges::find(bindings, name, &Binding::name);
    if (found != bindings.end()) tensors.push_back(std::get<Tensor>(found->value));
  }
  return tensors;
}

/// One call of `run` or `run_for`.
struct Call {
  std::string_view program;
  const compiler::Interface& interface;
  std::span<const Binding> bindings;
  std::span<const std::string> results;
  const Options& options;
};

void describe(RecentCalls& recent, const Call& call) {
  runtime::Key& key = recent.describe(call.program, call.options).add('s').add(call.results.size());
  for (const std::string& name : call.results) key.add_list(name);
  bool has_device = call.options.device.has_value();
  for (const auto& [name, value] : call.bindings) {
    key.add_list(name).add(value.index());
    if (const auto* number = std::get_if<Number>(&value)) {
      const bool is_fixed = number->kind() == DType::i64 && std::ranges::count(call.interface.fixed, name) > 0;
      key.add(number->kind()).add(is_fixed ? std::get<std::int64_t>(number->value()) : 0);
      continue;
    }
    has_device = true;
    recent.describe(std::get<Tensor>(value));
    if (std::ranges::count(call.interface.assigned, name) == 0) continue;
    for (const Binding& other : call.bindings) {
      if (const auto* read = std::get_if<Tensor>(&other.value)) recent.describe_overlap(std::get<Tensor>(value), *read);
    }
  }
  if (!has_device) key.add_list(to_string(Device::best()));
}

void pose(const Call& call, const auto& use) {
  if (!call.options.results.empty()) {
    fail(ErrorKind::argument, "Options::results is for ricci::compile: give the names to ricci::run_for instead");
  }
  runtime::Signature signature = runtime::signature_of(call.interface, call.bindings, call.results);
  const std::vector<Tensor> inputs = look_up(call.bindings, signature.inputs);
  const std::vector<Tensor> outputs = look_up(call.bindings, signature.outputs);
  use(runtime::Planner(call.program, std::move(signature), inputs, outputs, call.options));
}

/// Runs the call, and returns its bindings. If some outputs were not bound, those are `completed`, with new tensors.
std::span<const Binding> run(const Call& call, std::vector<Binding>& completed) {
  auto& recent = runtime::per_thread<RecentCalls>();
  describe(recent, call);
  const auto planned = recent.find(call.options.stream, [&](const auto& use) { pose(call, use); });
  const auto& [plan, outputs] = planned->compiled();
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const std::string& name = plan.output_names()[index];
    if (std::ranges::count(call.bindings, name, &Binding::name) > 0) continue;
    if (completed.empty()) completed.assign(call.bindings.begin(), call.bindings.end());
    completed.emplace_back(name, runtime::new_output(outputs[index], planned->device, call.options));
  }
  const std::span<const Binding> bindings = completed.empty() ? call.bindings : completed;
  plan.run(bindings, runtime::run_options(call.options));
  return bindings;
}

}  // namespace

Tensor run(std::string_view program, std::span<const Binding> bindings, const Options& options) {
  const auto interface = runtime::find_interface(program);
  std::vector<Binding> completed;
  bindings = run({program, *interface, bindings, {&interface->result, 1}, options}, completed);
  return std::get<Tensor>(std::ranges::find(bindings, interface->result, &Binding::name)->value);
}

std::vector<Tensor> run_for(std::string_view program, std::span<const Binding> bindings,
                            const std::vector<std::string>& results, const Options& options) {
  std::vector<Binding> completed;
  return look_up(run({program, *runtime::find_interface(program), bindings, results, options}, completed), results);
}

ProgramNames names_in(std::string_view program) {
  const auto interface = runtime::find_interface(program);
  return {
      .read = interface->read, .assigned = interface->assigned, .result = interface->result, .fixed = interface->fixed};
}

}  // namespace ricci
