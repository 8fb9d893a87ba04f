#include "runtime/compile/recipes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>

#include "compiler/frontend/build_program.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/environment.hpp"
#include "runtime/base/log.hpp"
#include "runtime/base/statistics.hpp"
#include "runtime/cache/disk.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/outdated.hpp"
#include "runtime/compile/tune.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/recipe/reorder.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci::runtime {
namespace {

using Read = std::function<std::optional<std::string>(std::string_view key)>;

bool takes_outputs(const Recipe& recipe, const Problem& problem) {
  for (std::size_t index = 0; index < problem.outputs.size(); ++index) {
    Spec given = problem.outputs[index];
    if (index >= recipe.outputs.size()) return false;
    given.alignment = std::min(given.alignment, recipe.outputs[index].alignment);
    if (given != recipe.outputs[index]) return false;
  }
  return true;
}

/// Whether statements would mean the same without their outputs, from which they may take an extent or a type.
bool ignores_outputs(const Problem& problem) {
  if (!problem.signature.has_names()) return true;
  compiler::Request request = request_for(problem);
  const ir::Program bound = compiler::build_program(problem.expression, request);
  for (std::size_t output = 0; output < request.outputs.size(); ++output) {
    if (std::ranges::count(request.input_names, request.output_names[output]) == 0) request.outputs[output].reset();
  }
  const auto are_equal = [](const ir::Definition& a, const ir::Definition& b) {
    const auto extent = [](const ir::Axis& axis) { return axis.extent.is_static() ? axis.extent.value : -1; };
    return a.body == b.body && std::ranges::equal(a.axes, b.axes, {}, extent, extent);
  };
  return std::ranges::equal(bound.definitions, compiler::build_program(problem.expression, request).definitions,
                            are_equal);
}

/// A plan that chose its own outputs also serves a call that brings just such tensors.
std::optional<Recipe> look_up(const Problem& problem, const Read& read,
                              const std::function<bool(const Recipe&)>& serves) {
  std::vector<std::string> keys = {stored_key(problem), stored_key(problem, false)};
  if (keys.front() == keys.back()) keys.pop_back();
  for (const std::string& key : keys) {
    const std::optional<std::string> payload = read(key);
    std::optional<Recipe> recipe = payload ? unless_damaged(deserialize, *payload) : std::nullopt;
    if (recipe) recipe = reorder(std::move(*recipe), problem.signature);
    if (!recipe || !takes_outputs(*recipe, problem) || !serves(*recipe)) continue;
    if (key != keys.front() && !ignores_outputs(problem)) continue;

    return recipe;
  }
  return std::nullopt;
}

/// A new compiler may have mended a miscompilation. With none installed, there is nothing better to be had.
bool is_current(const Recipe& recipe) {
  const Provenance now = backend_for(recipe.target).provenance();
  return recipe.builder == now.builder && (now.compiler.empty() || recipe.compiler == now.compiler);
}

/// A plan that was made with at least this much room, and that fits, is the one that this limit would give.
std::optional<Recipe> find_cached(const Problem& problem) {
  std::optional<Recipe> found =
      look_up(problem, std::bind_front(read_entry, EntryKind::plan), [&](const Recipe& recipe) {
        return is_current(recipe) && recipe.memory_limit >= problem.memory_limit &&
               recipe.workspace_bytes <= problem.memory_limit;
      });
  if (found) ++counters().disk_hits;
  return found;
}

/// Why a plan, from any build of Ricci and any machine, cannot run on this one. Empty if it can.
std::string obstacle_to(const Recipe& recipe, const Problem& problem, const std::filesystem::path& folder) {
  if (const std::string_view fault = mended_fault_in(recipe, problem); !fault.empty()) {
    return fmt::format("an earlier Ricci made it, and it {}: renew the folder with `ricci cache renew --cache {}`",
                       fault, folder.string());
  }
  if (recipe.workspace_bytes > problem.memory_limit) {
    return fmt::format("it needs {} bytes of workspace, and the limit is {}", recipe.workspace_bytes,
                       problem.memory_limit);
  }
  if (waits_for_gathers(recipe) && is_on("RICCI_JIT", true)) return "each of its runs would wait for its gathers";
  if (recipe.features.empty()) return "";
  std::vector<std::string> lacking;
  std::ranges::set_difference(recipe.features, backend_for(recipe.target).provenance().features,
                              std::back_inserter(lacking));
  return lacking.empty() ? "" : fmt::format("this processor lacks {}", fmt::join(lacking, ", "));
}

Recipe build_and_store(const Problem& problem) {
  Recipe recipe = problem.tuned_on ? tune_recipe(problem, *problem.tuned_on) : build_recipe(problem);
  write_entry(EntryKind::plan, stored_key(problem), serialize(recipe));
  return recipe;
}

/// `passed_over` is left with the reason why the last one that was found does not serve.
std::optional<Recipe> find_precompiled(const Problem& problem, std::string& passed_over) {
  for (const std::filesystem::path& folder : precompiled_folders(problem.precompiled)) {
    const auto can_run = [&](const Recipe& recipe) {
      const std::string obstacle = obstacle_to(recipe, problem, folder);
      if (obstacle.empty()) return true;
      passed_over = fmt::format("the plan in {} does not serve, since {}", folder.string(), obstacle);
      log(passed_over);
      return false;
    };
    if (std::optional<Recipe> recipe = look_up(problem, std::bind_front(read_precompiled, folder), can_run)) {
      return recipe;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_precompiled(const Problem& problem) {
  if (precompiled_folders(problem.precompiled).empty()) return false;
  std::string passed_over;
  return on_worker([&] { return find_precompiled(problem, passed_over).has_value(); });
}

Found find_recipe(const Problem& problem) {
  std::string passed_over;
  if (std::optional<Recipe> recipe = find_precompiled(problem, passed_over)) {
    ++counters().disk_hits;
    recipe->unguarded_launch = find_unguarded_launch(*recipe);
    return {std::move(*recipe), Origin::precompiled};
  }
  if (std::optional<Recipe> recipe = find_cached(problem)) return {std::move(*recipe), Origin::cached};
  if (is_on("RICCI_JIT", true)) return {build_and_store(problem), Origin::built};

  check(problem);
  fail(ErrorKind::not_precompiled,
       "RICCI_JIT is off, and {}. Add this entry to the manifest, and compile that with --target {}:\n{}",
       passed_over.empty() ? "no cache has this plan" : passed_over, problem.target, manifest_entry(problem));
}

Recipe current_recipe(const Problem& problem) {
  std::optional<Recipe> recipe = find_cached(problem);
  return recipe ? std::move(*recipe) : build_and_store(problem);
}

}  // namespace ricci::runtime
