#include "runtime/compile/recipes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/support/fail.hpp"
#include "runtime/base/statistics.hpp"
#include "runtime/cache/disk.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/jit_setting.hpp"
#include "runtime/compile/precompiled.hpp"
#include "runtime/compile/serving.hpp"
#include "runtime/compile/tune.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/recipe/reorder.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci::runtime {
namespace {

bool takes_outputs(const Recipe& recipe, const Problem& problem) {
  for (std::size_t index = 0; index < problem.outputs.size(); ++index) {
    Spec given = problem.outputs[index];
    if (index >= recipe.outputs.size()) return false;
    given.alignment = std::min(given.alignment, recipe.outputs[index].alignment);
    if (given != recipe.outputs[index]) return false;
  }
  return true;
}

/// A new compiler may have mended a miscompilation. With none installed, there is nothing better to be had.
bool is_current(const Recipe& recipe) {
  const Provenance now = backend_for(recipe.target).provenance(recipe.target);
  return recipe.builder == now.builder && (now.compiler.empty() || recipe.compiler == now.compiler);
}

/// A plan that chose its own outputs also serves a call that brings just such tensors. One that was made with at least
/// this much room, and that fits, is the one that this limit would give.
std::optional<Recipe> find_cached(const Problem& problem) {
  std::vector<std::string> keys = {stored_key(problem), stored_key(problem, false)};
  if (keys.front() == keys.back()) keys.pop_back();
  for (const std::string& key : keys) {
    const std::optional<std::string> payload = read_entry(EntryKind::plan, key);
    std::optional<Recipe> recipe = payload ? unless_damaged(deserialize, *payload) : std::nullopt;
    if (recipe) recipe = reorder(std::move(*recipe), problem.signature);
    if (!recipe || !takes_outputs(*recipe, problem) || !is_current(*recipe)) continue;
    if (recipe->memory_limit < problem.memory_limit || recipe->workspace_bytes > problem.memory_limit) continue;
    if (key != keys.front() && !ignores_outputs(problem)) continue;
    ++counters().disk_hits;
    return recipe;
  }
  return std::nullopt;
}

Recipe build_and_store(const Problem& problem) {
  Recipe recipe = problem.tuned_on ? tune_recipe(problem, *problem.tuned_on) : build_recipe(problem);
  write_entry(EntryKind::plan, stored_key(problem), serialize(recipe));
  return recipe;
}

}  // namespace

Found obtain_plan(const Problem& problem) {
  const Precompiled precompiled = find_precompiled(problem);
  if (precompiled.plan) {
    ++counters().disk_hits;
    return {*precompiled.plan, Origin::precompiled};
  }
  const Jit jit = jit_setting();

  try {
    if (std::optional<Recipe> recipe = jit != Jit::strict ? find_cached(problem) : std::nullopt) {
      return {make_plan(std::move(*recipe)), Origin::cached};
    }
    if (jit == Jit::on) return {make_plan(build_and_store(problem)), Origin::built};
  } catch (const Error& error) {
    // A program that was deployed with no compiler is best told what its plans lack.
    if (error.kind() != ErrorKind::device || precompiled.miss.empty()) throw;
    fail(ErrorKind::device, "{}\nIt is needed because {}", error.what(), precompiled.miss);
  }
  check(problem);
  const char* cause = jit == Jit::off ? "RICCI_JIT is off, and no cache has this plan"
                                      : "RICCI_JIT is strict, and this plan is not precompiled";
  fail(ErrorKind::not_precompiled, "{}{}{}\nAdd this entry to the manifest, and compile that with --target {}:\n{}",
       cause, precompiled.miss.empty() ? "." : ": ", precompiled.miss, problem.target, manifest_entry(problem));
}

Recipe current_recipe(const Problem& problem) {
  std::optional<Recipe> recipe = find_cached(problem);
  return recipe ? std::move(*recipe) : build_and_store(problem);
}

}  // namespace ricci::runtime
