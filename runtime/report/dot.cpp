#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "runtime/report/formats.hpp"
#include "runtime/report/phrases.hpp"

namespace ricci::runtime {

std::string as_dot(const Report& report) {
  const Recipe& recipe = report.recipe;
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
  const std::vector<double> runs = count_step_runs(recipe);
  std::vector<std::string> times(runs.size());
  const Measurement measurement = report.measurement.value_or(Measurement());
  for (const StepTime& time : measurement.steps) {
    times[time.step] = fmt::format("measured {}, bound by {}\n", spell_seconds(time.seconds), time.bound);
  }
  for (std::size_t index = 0; index < recipe.steps.size(); ++index) {
    const StepReport& step = recipe.steps[index];
    text += node("step", index,
                 fmt::format("{}\n\n{}{}", step.description, times[index], describe_step(recipe, index, runs[index])),
                 "box");
    for (const std::size_t input : step.inputs_read) text += fmt::format("  in{} -> step{};\n", input, index);
    for (const std::size_t other : step.steps_read) text += fmt::format("  step{} -> step{};\n", other, index);
    for (const std::size_t output : step.outputs_written) text += fmt::format("  step{} -> out{};\n", index, output);
  }
  return text + "}\n";
}

}  // namespace ricci::runtime
