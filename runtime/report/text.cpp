#include <fmt/format.h>

#include "runtime/report/formats.hpp"
#include "runtime/report/phrases.hpp"

namespace ricci::runtime {
namespace {

/// Lines up the later lines of `text` under its first, which follows `lead`.
std::string hang(const std::string& lead, std::string_view text) {
  std::string result = lead;
  for (const char character : text) {
    result += character;
    if (character == '\n') result.append(lead.size(), ' ');
  }
  return result;
}

std::string rank_steps(const Recipe& recipe, const Measurement& measurement) {
  constexpr std::string_view row = "{:>6} {:>6} {:>10} {:>10} {:>6}  {:14}  {}\n";
  std::string text = fmt::format("\nmeasured {} on {}; predicted {}\n", spell_seconds(measurement.seconds),
                                 measurement.device, spell_seconds(measurement.predicted_seconds));
  text += fmt::format(row, "step", "share", "measured", "predicted", "floor", "bound by", "source");
  for (const StepTime& time : measurement.steps) {
    text += fmt::format(row, time.step, spell_share(time.seconds, measurement.seconds), spell_seconds(time.seconds),
                        spell_seconds(time.predicted_seconds), spell_share(time.floor_seconds, time.seconds),
                        time.bound, source_of(recipe.steps[time.step]));
  }
  return text;
}

}  // namespace

std::string as_text(const Report& report) {
  const Recipe& recipe = report.recipe;
  std::string text = describe_plan(report.plan, recipe);
  if (report.measurement) text += rank_steps(recipe, *report.measurement);
  const std::vector<double> runs = count_step_runs(recipe);
  for (std::size_t step = 0; step < runs.size(); ++step) {
    text += fmt::format("\n{}\n{}", hang(fmt::format("step {}: ", step), recipe.steps[step].description),
                        describe_step(recipe, step, runs[step]));
  }
  return text;
}

}  // namespace ricci::runtime
