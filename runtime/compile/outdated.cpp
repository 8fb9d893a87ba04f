#include "runtime/compile/outdated.hpp"

#include <algorithm>
#include <set>
#include <string>

#include <functional>
#include <span>
#include <vector>
#include "compiler/first_revision.hpp"
#include "compiler/support/text.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::runtime {
namespace {

using Region = compiler::Location::Region;

bool checks_a_gather(const Launch& launch) {
  return std::ranges::count(launch.arguments, Region::fault, &compiler::Location::region) > 0;
}

/// The first launch that may write an output which overlaps an input, in a plan that can fail.
std::optional<std::size_t> first_update(const Recipe& recipe) {
  if (std::ranges::none_of(recipe.launches, checks_a_gather)) return std::nullopt;
  const auto updates = [&](const Launch& launch) {
    return std::ranges::any_of(recipe.aliases, [&](const Alias& alias) {
      return recipe.steps[launch.step].outputs_written.contains(alias.output);
    });
  };
  const auto found = std::ranges::find_if(recipe.launches, updates);
  return found == recipe.launches.end() ? std::nullopt : std::optional(found - recipe.launches.begin());
}

bool updates_before_checks(const Recipe& recipe) {
  const std::optional<std::size_t> first = first_update(recipe);
  return first &&
         (!recipe.loops.empty() || std::ranges::any_of(std::span(recipe.launches).subspan(*first), checks_a_gather));
}

std::size_t count_sums(std::string_view text) {
  std::size_t count = 0;
  for (const std::string_view word : {"sum[", "prod["}) {
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
  }
  return count;
}

/// A step's description has a line for each definition that it works out, and its IR has each copy of a sum.
bool repeats_a_sum(const Recipe& recipe, bool shares_a_sum) {
  std::set<std::string_view> seen;
  for (const StepReport& step : recipe.steps) {
    const bool is_one_value = std::ranges::count(recipe.launches, "relay", &Launch::family) > 0;
    if (shares_a_sum && !is_one_value && count_sums(step.ir) > count_sums(step.description)) return true;
    for (const std::string_view line : lines_of(step.description)) {
      if (line.ends_with("# not stored") && count_sums(line) > 0 && !seen.insert(line).second) return true;
    }
  }
  return false;
}

}  // namespace

std::string_view mended_fault_in(const Recipe& recipe, const Problem& problem) {
  if (recipe.revision >= current_revision) return {};
  const compiler::FirstRevisionRisks risks = compiler::first_revision_risks(problem.expression, request_for(problem));
  if (!risks.reason.empty()) return risks.reason;
  if (recipe.signature.has_names() && repeats_a_sum(recipe, risks.shares_a_sum)) {
    return "may work out one sum in two orders";
  }
  if (backend_for(recipe.target).may_be_miscompiled(recipe)) {
    return "has a kernel that NVRTC may have compiled wrongly";
  }
  if (risks.has_dynamic_sum) return "loses accuracy in a long dynamic sum";
  if (updates_before_checks(recipe)) return "may change an operand before a gather fails";
  return {};
}

std::optional<std::size_t> find_unguarded_launch(const Recipe& recipe) {
  return recipe.revision < current_revision ? first_update(recipe) : std::nullopt;
}

bool waits_for_gathers(const Recipe& recipe) {
  return !backend_for(recipe.target).devices->is_host && find_unguarded_launch(recipe);
}

}  // namespace ricci::runtime
