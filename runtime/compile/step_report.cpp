#include "runtime/compile/step_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "compiler/analysis/arithmetic.hpp"
#include "compiler/analysis/dag.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::runtime {
namespace {

/// An access of fewer bytes costs little however it runs.
constexpr double least_noted_bytes = 1 << 14;

std::optional<ir::AxisId> fastest_axis(const ir::Access& access) {
  const std::vector<ir::AxisId> axes = varying_axes(access);
  if (axes.empty()) return std::nullopt;
  return std::ranges::min(axes, {}, [&](ir::AxisId axis) { return std::abs(access.offset.coefficients[axis]); });
}

/// The loads whose places are read from memory.
std::set<std::size_t> gathers_in(const ir::Kernel& kernel) {
  const ir::Dag dag = dag_of(kernel);
  const auto is_data = [&](ir::NodeId id) { return load_of(dag.nodes[id]) && !dag.nodes[id].varies.empty(); };
  std::set<std::size_t> gathers;
  for (const ir::Dag::Node& node : dag.nodes) {
    const auto* guarded = std::get_if<ir::Dag::Guarded>(&node.operation);
    if (guarded != nullptr && std::ranges::any_of(needed_by(dag, node.arguments), is_data)) {
      gathers.insert(guarded->load);
    }
  }
  return gathers;
}

/// How an access skips elements, or else crosses the direction of an elementwise kernel's stores, if it does.
std::string describe_stride(const compiler::Step& step, const ir::Access& access) {
  const std::optional<ir::AxisId> axis = fastest_axis(access);
  if (!axis || bytes_touched(step.kernel, access) < least_noted_bytes) return "";
  const std::string& name = step.buffer_names[access.buffer];
  if (const std::int64_t stride = std::abs(access.offset.coefficients[*axis]); stride > 1) {
    return fmt::format("the nearest elements of {} are {} apart, along {}", name, stride, step.axis_names[*axis]);
  }
  const ir::Access& store = step.kernel.stores.front().access;
  const std::optional<ir::AxisId> stored = fastest_axis(store);
  if (!step.kernel.reductions.empty() || !stored || std::abs(access.offset.coefficients[*stored]) <= 1) return "";
  return fmt::format("{} runs along {} in memory, but {} along {}", name, step.axis_names[*axis],
                     step.buffer_names[store.buffer], step.axis_names[*stored]);
}

/// From the kind that costs the most.
std::vector<Note> notes_on(const compiler::Step& step, const codegen::Implementation& implementation) {
  const ir::Kernel& kernel = step.kernel;
  std::vector<Note> notes;
  const auto add = [&](const char* kind, std::string text) {
    if (!text.empty() && std::ranges::count(notes, text, &Note::text) == 0) notes.push_back({kind, std::move(text)});
  };
  for (const ir::Function function : implementation.scalar_calls) {
    add("scalar calls", fmt::format("{} is worked out for one element at a time", name_of(function)));
  }
  const std::set<std::size_t> gathers = gathers_in(kernel);
  for (const std::size_t load : gathers) {
    if (fastest_axis(kernel.loads[load])) continue;
    add("gathers",
        fmt::format("each element of {} is fetched by itself", step.buffer_names[kernel.loads[load].buffer]));
  }
  for (const ir::Access& load : kernel.loads) add("strided access", describe_stride(step, load));
  for (const ir::Store& store : kernel.stores) add("strided access", describe_stride(step, store.access));
  return notes;
}

/// The constant that a node requires a loaded integer to be under, as the guard of a gather does.
std::optional<std::int64_t> bound_in(const ir::Scalar& node) {
  const ir::Call* test = ir::as_call(node, ir::Function::less);
  const auto* bound = test == nullptr ? nullptr : std::get_if<ir::Constant>(&test->arguments[1].node);
  if (bound == nullptr || test->arguments[1].type != DType::i64) return {};
  bool loads = false;
  for_each_node(test->arguments[0], [&](const ir::Scalar& part) { loads = loads || ir::load_of(part); });
  return loads ? std::optional(std::get<std::int64_t>(bound->value)) : std::nullopt;
}

}  // namespace

StepReport report_on(const compiler::Step& step, const codegen::Implementation& implementation,
                     const std::string& target) {
  StepReport report{.description = step.description,
                    .elided = step.elided,
                    .ir = ir::to_string(step.kernel),
                    .flops = arithmetic_of(step.kernel).flops,
                    .bytes = bytes_moved(step.kernel),
                    .predicted_seconds = implementation.predicted_seconds,
                    .declined = implementation.declined,
                    .statements = step.statements,
                    .notes = notes_on(step, implementation),
                    .operations = flops(step.kernel),
                    .least_cycles = backend_for(target).least_cycles(step.kernel, target)};
  for (ir::AxisId axis = 0; axis < step.kernel.axes.size(); ++axis) {
    report.axes.push_back(fmt::format("{}={}", step.axis_names[axis], step.kernel.axes[axis].value));
  }
  return report;
}

std::string with_names(std::string_view schedule, const compiler::Step& step) {
  std::map<std::string, std::string_view> names;
  for (std::size_t buffer = 0; buffer < step.buffer_names.size(); ++buffer) {
    names[buffer_name(step.kernel, buffer)] = step.buffer_names[buffer];
  }
  for (ir::AxisId axis = 0; axis < step.axis_names.size(); ++axis) {
    names[fmt::format("axis {}", axis)] = step.axis_names[axis];
  }

  const auto is_in_word = [&](std::size_t at) { return at < schedule.size() && std::isalnum(schedule[at]) != 0; };
  std::string text;
  for (std::size_t at = 0; at < schedule.size();) {
    const auto found = std::ranges::find_if(names, [&](const auto& entry) {
      return !is_in_word(at - 1) && schedule.substr(at).starts_with(entry.first) &&
             !is_in_word(at + entry.first.size());
    });
    text += found == names.end() ? schedule.substr(at, 1) : found->second;
    at += found == names.end() ? 1 : found->first.size();
  }
  return text;
}

std::int64_t largest_position(std::span<const compiler::Step> steps) {
  std::optional<std::int64_t> least;
  const auto note = [&](const ir::Scalar& node) {
    if (const auto bound = bound_in(node); bound > 0) least = std::min(*bound, least.value_or(*bound));
  };
  for (const compiler::Step& step : steps) {
    for (const ir::Reduce& reduction : step.kernel.reductions) for_each_node(reduction.body, note);
    for (const ir::Store& store : step.kernel.stores) for_each_node(store.value, note);
  }
  return least.value_or(10) - 1;
}

}  // namespace ricci::runtime
