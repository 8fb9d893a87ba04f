#include <nlohmann/json.hpp>

#include "runtime/report/formats.hpp"
#include "runtime/report/phrases.hpp"

namespace ricci::runtime {
namespace {

using Json = nlohmann::ordered_json;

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
    Json notes = Json::array();
    for (const Note& note : notes_of(recipe, steps.size())) notes.push_back({{"kind", note.kind}, {"text", note.text}});
    steps.push_back({{"description", step.description},
                     {"statements", step.statements},
                     {"axes", step.axes},
                     {"notes", notes},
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

Json measurement_as_json(const Recipe& recipe, const Measurement& measurement) {
  Json steps = Json::array();
  for (const StepTime& time : measurement.steps) {
    steps.push_back({{"step", time.step},
                     {"source", source_of(recipe.steps[time.step])},
                     {"measured_seconds", time.seconds},
                     {"predicted_seconds", time.predicted_seconds},
                     {"floor_seconds", time.floor_seconds},
                     {"bound", time.bound}});
  }
  return {{"device", measurement.device},
          {"seconds", measurement.seconds},
          {"predicted_seconds", measurement.predicted_seconds},
          {"steps", steps}};
}

}  // namespace

std::string as_json(const Report& report) {
  const auto& [plan, recipe, measurement] = report;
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
    scalars.push_back({{"name", name}, {"kind", describe_kind(kind)}});
    if (value) scalars.back()["value"] = *value;
  }
  Json dynamic = Json::array();
  for (const auto& [typical, multiple, least] : recipe.dynamics.parameters) {
    dynamic.push_back({{"typical", typical}, {"multiple", multiple}, {"least", least}});
  }
  Json json = {{"target", recipe.target},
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
  if (measurement) json["measured"] = measurement_as_json(recipe, *measurement);
  return json.dump(2) + '\n';
}

}  // namespace ricci::runtime
