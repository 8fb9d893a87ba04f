#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>

#include "compiler/support/fail.hpp"
#include "ricci/plan.hpp"
#include "runtime/base/quantity.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/state.hpp"

namespace ricci {
namespace {

using Json = nlohmann::ordered_json;
using runtime::CandidateReport;
using runtime::Launch;
using runtime::quantity;
using runtime::Recipe;
using runtime::StepReport;

std::vector<std::string> spell(const std::vector<Spec>& specs) {
  std::vector<std::string> texts;
  texts.reserve(specs.size());
  for (const Spec& spec : specs) texts.push_back(to_string(spec));
  return texts;
}

/// "f32[2,3]", or with names "A=f32[2,3]".
std::vector<std::string> spell(const std::vector<Spec>& specs, const std::vector<std::string>& names) {
  std::vector<std::string> texts = spell(specs);
  for (std::size_t index = 0; index < names.size(); ++index) texts[index].insert(0, names[index] + '=');
  return texts;
}

/// A number's value is shown only if it is part of the plan: "alpha=real", "n=3".
std::string spell_operands(const Recipe& recipe) {
  std::vector<std::string> texts = spell(recipe.inputs, recipe.signature.inputs);
  for (const auto& [name, kind, value] : recipe.signature.scalars) {
    texts.push_back(value ? fmt::format("{}={}", name, *value)
                          : fmt::format("{}={}", name, runtime::describe_kind(kind)));
  }
  return texts.empty() ? "()" : fmt::to_string(fmt::join(texts, ", "));
}

/// Lines up the later lines of `text` under its first, which follows `lead`.
std::string hang(const std::string& lead, std::string_view text) {
  std::string result = lead;
  for (const char character : text) {
    result += character;
    if (character == '\n') result.append(lead.size(), ' ');
  }
  return result;
}

std::string describe_cost(const codegen::Cost& cost) {
  return fmt::format("{}, {} moved, predicted {:.1f} us", quantity(cost.flops, "flop"), quantity(cost.bytes, "B"),
                     cost.seconds * 1e6);
}

std::string describe_candidates(const std::vector<CandidateReport>& candidates) {
  if (candidates.empty()) return "";
  std::string text = "  tuned:   predicted us  measured us\n";
  for (const CandidateReport& candidate : candidates) {
    text += fmt::format("    {:6} {:12.1f} {:12.1f}  {}: {}\n", candidate.is_chosen ? "chosen" : "",
                        candidate.predicted_seconds * 1e6, candidate.measured_seconds * 1e6, candidate.family,
                        candidate.schedule);
  }
  return text;
}

std::string describe_parameters(const Recipe& recipe) {
  std::string text;
  for (std::size_t number = 0; number < recipe.dynamics.parameters.size(); ++number) {
    const auto [typical, multiple, least] = recipe.dynamics.parameters[number];
    text +=
        fmt::format("n{} is {}: at least {}{}; the figures are for {}\n", number, describe_parameter(recipe, number),
                    least, multiple > 1 ? fmt::format(", and a multiple of {}", multiple) : "", typical);
  }
  return text;
}

std::string describe_loops(const Recipe& recipe) {
  std::string text;
  for (const compiler::Loop& loop : recipe.loops) {
    std::vector<std::string> cuts;
    cuts.reserve(loop.cuts.size());
    for (const auto& [label, thickness, count] : loop.cuts) {
      cuts.push_back(fmt::format("{} in {} of {}", label, count, thickness));
    }
    text += fmt::format("steps {} to {} work through {:.0f} slices, at an overhead of {:.3f}: {}\n",
                        recipe.launches[loop.first].step, recipe.launches[loop.first + loop.members.size() - 1].step,
                        count_runs(loop), loop.overhead, fmt::join(cuts, ", "));
  }
  return text;
}

double predicted_seconds(const Recipe& recipe) {
  const std::vector<double> runs = count_step_runs(recipe);
  double seconds = 0;
  for (std::size_t step = 0; step < runs.size(); ++step) seconds += runs[step] * recipe.steps[step].predicted_seconds;
  return seconds;
}

std::string as_text(const Plan& plan, const Recipe& recipe) {
  std::string text = fmt::format("{} -> {} on {}\n{}, {} moved, {} of workspace\n", spell_operands(recipe),
                                 fmt::join(spell(recipe.outputs, recipe.signature.outputs), ", "), recipe.target,
                                 quantity(plan.flops(), "flop"), quantity(plan.bytes(), "B"),
                                 quantity(static_cast<double>(recipe.workspace_bytes), "B"));
  text += describe_parameters(recipe) + describe_loops(recipe);
  const std::vector<double> runs = count_step_runs(recipe);
  auto launch = recipe.launches.begin();
  for (std::size_t index = 0; index < recipe.steps.size(); ++index) {
    const StepReport& step = recipe.steps[index];
    text += fmt::format("\n{}\n", hang(fmt::format("step {}: ", index), step.description));
    if (runs[index] > 1) text += fmt::format("  runs: {:.0f}\n", runs[index]);
    if (!step.elided.empty()) text += fmt::format("  elided: {}\n", fmt::join(step.elided, ", "));
    for (; launch != recipe.launches.end() && launch->step == index; ++launch) {
      text += fmt::format("  kernel {} ({}): {}\n    {}\n    {}\n", launch->name, launch->family, launch->schedule,
                          describe_cost(launch->cost),
                          runtime::backend_for(recipe.target).describe_resources(recipe, *launch));
    }
    for (const std::string& reason : step.declined) text += fmt::format("  declined {}\n", reason);
    text += describe_candidates(step.candidates);
  }
  return text;
}

Json loops_as_json(const Recipe& recipe) {
  Json loops = Json::array();
  for (const compiler::Loop& loop : recipe.loops) {
    Json cuts = Json::array();
    for (const auto& [label, thickness, count] : loop.cuts) {
      cuts.push_back({{"label", label}, {"thickness", thickness}, {"count", count}});
    }
    loops.push_back(
        {{"slices", static_cast<std::int64_t>(count_runs(loop))}, {"overhead", loop.overhead}, {"cuts", cuts}});
  }
  return loops;
}

Json steps_as_json(const Recipe& recipe) {
  const std::vector<double> runs = count_step_runs(recipe);
  Json steps = Json::array();
  for (const StepReport& step : recipe.steps) {
    Json candidates = Json::array();
    for (const CandidateReport& candidate : step.candidates) {
      candidates.push_back({{"family", candidate.family},
                            {"schedule", candidate.schedule},
                            {"predicted_seconds", candidate.predicted_seconds},
                            {"measured_seconds", candidate.measured_seconds},
                            {"chosen", candidate.is_chosen}});
    }
    steps.push_back({{"description", step.description},
                     {"elided", step.elided},
                     {"runs", static_cast<std::int64_t>(runs[steps.size()])},
                     {"flops", step.flops},
                     {"bytes", step.bytes},
                     {"predicted_seconds", step.predicted_seconds},
                     {"declined", step.declined},
                     {"candidates", candidates}});
  }
  return steps;
}

std::string as_json(const Plan& plan, const Recipe& recipe) {
  Json kernels = Json::array();
  for (const Launch& launch : recipe.launches) {
    kernels.push_back({{"name", launch.name},
                       {"family", launch.family},
                       {"schedule", launch.schedule},
                       {"step", launch.step},
                       {"flops", launch.cost.flops},
                       {"bytes", launch.cost.bytes},
                       {"predicted_seconds", launch.cost.seconds},
                       {"registers", recipe.binaries[launch.binary].registers},
                       {"spilled_bytes", recipe.binaries[launch.binary].spilled_bytes},
                       {"blocks", launch.geometry.blocks},
                       {"threads", launch.geometry.threads},
                       {"shared_bytes", launch.geometry.shared_bytes}});
  }
  Json scalars = Json::array();
  for (const auto& [name, kind, value] : recipe.signature.scalars) {
    scalars.push_back({{"name", name}, {"kind", runtime::describe_kind(kind)}});
    if (value) scalars.back()["value"] = *value;
  }
  Json dynamic = Json::array();
  for (const auto& [typical, multiple, least] : recipe.dynamics.parameters) {
    dynamic.push_back({{"typical", typical}, {"multiple", multiple}, {"least", least}});
  }
  const Json report = {{"target", recipe.target},
                       {"inputs", spell(recipe.inputs)},
                       {"outputs", spell(recipe.outputs)},
                       {"input_names", recipe.signature.inputs},
                       {"output_names", recipe.signature.outputs},
                       {"scalars", scalars},
                       {"dynamic", dynamic},
                       {"flops", plan.flops()},
                       {"bytes", plan.bytes()},
                       {"workspace_bytes", recipe.workspace_bytes},
                       {"predicted_seconds", predicted_seconds(recipe)},
                       {"loops", loops_as_json(recipe)},
                       {"steps", steps_as_json(recipe)},
                       {"kernels", kernels}};
  return report.dump(2) + '\n';
}

std::string as_dot(const Recipe& recipe) {
  const auto node = [](std::string_view kind, std::size_t index, const std::string& label, std::string_view shape) {
    // Graphviz reads quotes, backslashes and line ends as JSON writes them.
    return fmt::format("  {}{} [shape={}, label={}];\n", kind, index, shape, nlohmann::json(label).dump());
  };
  std::string text = "digraph plan {\n";
  const auto add_tensors = [&](std::string_view kind, const std::vector<Spec>& specs,
                               const std::vector<std::string>& names) {
    for (std::size_t index = 0; index < specs.size(); ++index) {
      const std::string name = names.empty() ? fmt::format("{}{}", kind, index) : names[index];
      text += node(kind, index, name + '\n' + to_string(specs[index]), "ellipse");
    }
  };
  add_tensors("in", recipe.inputs, recipe.signature.inputs);
  add_tensors("out", recipe.outputs, recipe.signature.outputs);
  auto launch = recipe.launches.begin();
  for (std::size_t index = 0; index < recipe.steps.size(); ++index) {
    const StepReport& step = recipe.steps[index];
    std::string label = step.description;
    if (!step.elided.empty()) label += fmt::format("\nelided: {}", fmt::join(step.elided, ", "));
    for (; launch != recipe.launches.end() && launch->step == index; ++launch) {
      label += fmt::format("\n\n{}: {}\n{}\n{}", launch->family, launch->schedule, describe_cost(launch->cost),
                           runtime::backend_for(recipe.target).describe_resources(recipe, *launch));
    }
    for (const std::string& reason : step.declined) label += "\ndeclined " + reason;
    text += node("step", index, label, "box");
    for (const std::size_t input : step.inputs_read) text += fmt::format("  in{} -> step{};\n", input, index);
    for (const std::size_t other : step.steps_read) text += fmt::format("  step{} -> step{};\n", other, index);
    for (const std::size_t output : step.outputs_written) text += fmt::format("  step{} -> out{};\n", index, output);
  }
  return text + "}\n";
}

}  // namespace

std::string Plan::explain(ReportFormat format) const {
  switch (format) {
    case ReportFormat::text:
      return as_text(*this, *state_->recipe);
    case ReportFormat::json:
      return as_json(*this, *state_->recipe);
    case ReportFormat::dot:
      return as_dot(*state_->recipe);
  }
  fail(ErrorKind::argument, "unknown report format {}", static_cast<int>(format));
}

}  // namespace ricci
