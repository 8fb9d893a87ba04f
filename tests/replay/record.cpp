#include "tests/replay/record.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "codegen/cuda/generate.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/implement.hpp"
#include "runtime/problem/make_problem.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci::replay {
namespace {

/// Without the sources, and without what tells one build of Ricci from another.
nlohmann::json stored_form(runtime::Recipe recipe) {
  recipe.builder.clear();
  recipe.kernel_library.clear();
  recipe.sources.clear();
  return nlohmann::json::parse(serialize(recipe));
}

/// A line for each. The digest covers the grids, the arguments and the scratch memory of its launches.
std::string describe_offers(const compiler::Step& step, const cuda::Settings& settings) {
  const runtime::Draft alone{.steps = {step}};
  std::string text;
  for (const cuda::FamilyRow& row : cuda::families) {
    for (const auto& offer : cuda::alternatives(step.kernel, settings, row.family, 1)) {
      runtime::Recipe recipe = assemble(alone, {offer});
      text += fmt::format("offer of {:.9g} s:", offer.predicted_seconds);
      for (runtime::Launch& launch : recipe.launches) {
        text += fmt::format(" [{} {}: {}; source {}]", launch.family, std::exchange(launch.name, {}),
                            std::exchange(launch.schedule, {}), runtime::digest(recipe.sources[launch.binary]));
      }
      recipe.steps.clear();
      text += fmt::format(" launches {}\n", runtime::digest(stored_form(recipe).dump()));
    }
  }
  return text;
}

Record record_problem(const runtime::Problem& problem) {
  const runtime::Draft draft = make_draft(problem);
  const runtime::Recipe recipe = assemble(draft, implement(draft, problem));
  Record record;
  const nlohmann::json stored = stored_form(recipe);
  for (const auto& [key, value] : stored.items()) {
    if (key != "steps" && key != "launches") record.text += fmt::format("{}: {}\n", key, value.dump());
  }
  for (const char* key : {"steps", "launches"}) record.text += fmt::format("{}: {}\n", key, stored.at(key).dump(1));
  for (const std::string& source : recipe.sources) record.text += fmt::format("source:\n{}end of source\n", source);
  if (problem.target == "cpu") return record;

  for (const runtime::Launch& launch : recipe.launches) record.families.insert(launch.family);
  const cuda::Settings settings{cuda::parse_target(problem.target), draft.scratch_limit};
  for (const compiler::Step& step : draft.steps) record.text += describe_offers(step, settings);
  return record;
}

}  // namespace

Record make_record(const Case& one) try {
  Record record;
  const auto pose = [&](const auto& operands) {
    runtime::with_problem(one.text, std::span(operands), one.options,
                          [&](const runtime::Problem& problem) { record = record_problem(problem); });
  };
  std::visit(pose, one.operands);
  return record;
} catch (const Error& error) {
  if (error.kind() == ErrorKind::internal) throw Error(error.kind(), fmt::format("{}: {}", one.name, error.what()));
  return {.text = fmt::format("error: {}\n", error.what())};
}

}  // namespace ricci::replay
