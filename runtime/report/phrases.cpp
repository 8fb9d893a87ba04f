#include "runtime/report/phrases.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/base/quantity.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/fit.hpp"

namespace ricci::runtime {
namespace {

/// A number's value is shown only if it is part of the plan: "alpha=real", "n=3".
std::string spell_operands(const Recipe& recipe) {
  std::vector<std::string> texts = spell(recipe.inputs, recipe.signature.inputs);
  for (const auto& [name, kind, value] : recipe.signature.scalars) {
    texts.push_back(value ? fmt::format("{}={}", name, *value) : fmt::format("{}={}", name, describe_kind(kind)));
  }
  return texts.empty() ? "()" : fmt::to_string(fmt::join(texts, ", "));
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

auto launches_of(const Recipe& recipe, std::size_t step) {
  return std::ranges::equal_range(recipe.launches, step, {}, &Launch::step);
}

}  // namespace

std::vector<std::string> spell(const std::vector<Spec>& specs, const std::vector<std::string>& names) {
  std::vector<std::string> texts;
  texts.reserve(specs.size());
  for (const Spec& spec : specs) texts.push_back((names.empty() ? "" : names[texts.size()] + '=') + to_string(spec));
  return texts;
}

std::string spell_seconds(double seconds) {
  if (seconds < 999.5e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3g} s", seconds);
}

std::string spell_share(double part, double whole) {
  return fmt::format("{:.0f}%", whole > 0 ? 100 * part / whole : 0);
}

std::string describe_plan(const Plan& plan, const Recipe& recipe) {
  return fmt::format("{} -> {} on {}\n{}, {} moved, {} of workspace\n{}{}", spell_operands(recipe),
                     fmt::join(spell(recipe.outputs, recipe.signature.outputs), ", "), recipe.target,
                     quantity(plan.flops(), "flop"), quantity(plan.bytes(), "B"),
                     quantity(static_cast<double>(recipe.workspace_bytes), "B"), describe_parameters(recipe),
                     describe_loops(recipe));
}

std::string describe_step(const Recipe& recipe, std::size_t index, double runs) {
  const StepReport& step = recipe.steps[index];
  std::string text;
  for (const std::string& statement : step.statements) text += fmt::format("  from {}\n", statement);
  if (!step.axes.empty()) text += fmt::format("  axes: {}\n", fmt::join(step.axes, " "));
  if (runs > 1) text += fmt::format("  runs: {:.0f}\n", runs);
  if (!step.elided.empty()) text += fmt::format("  elided: {}\n", fmt::join(step.elided, ", "));
  for (const Launch& launch : launches_of(recipe, index)) {
    text += fmt::format("  kernel {} ({}): {}\n    {}\n    {}\n", launch.name, launch.family, launch.schedule,
                        describe_cost(launch.cost), backend_for(recipe.target).describe_resources(recipe, launch));
  }
  for (const Note& note : notes_of(recipe, index)) text += fmt::format("  {}: {}\n", note.kind, note.text);
  for (const std::string& reason : step.declined) text += fmt::format("  declined {}\n", reason);
  return text + describe_candidates(step.candidates);
}

std::string source_of(const StepReport& step) {
  return step.statements.empty() ? step.description.substr(step.description.rfind('\n') + 1) : step.statements.back();
}

std::vector<Note> notes_of(const Recipe& recipe, std::size_t step) {
  std::vector<Note> notes = recipe.steps[step].notes;
  for (const Launch& launch : launches_of(recipe, step)) {
    const int bytes = recipe.binaries[launch.binary].spilled_bytes;
    if (bytes == 0) continue;
    notes.push_back({"spills", fmt::format("each thread of {} stores {} B for want of registers", launch.name, bytes)});
  }
  return notes;
}

double predicted_seconds(const Recipe& recipe) {
  const std::vector<double> runs = count_step_runs(recipe);
  double seconds = 0;
  for (std::size_t step = 0; step < runs.size(); ++step) seconds += runs[step] * recipe.steps[step].predicted_seconds;
  return seconds;
}

}  // namespace ricci::runtime
