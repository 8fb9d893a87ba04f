#include "tests/soak/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "codegen/cuda/families/family.hpp"
#include "runtime/plan/state.hpp"
#include "tests/support/check.hpp"

namespace ricci::soak {
namespace {

/// As the schedules of a family's launches spell them.
std::vector<std::string_view> engines_of(std::string_view family) {
  static const std::map<std::string_view, std::vector<std::string_view>> table = {
      {"map", {"a tile of"}},
      {"reduce", {"along the sum", "across the sum", "held in registers", "read again", "running peak", "parts"}},
      {"box",
       {"no sum", "mirrored", "multiply-adds", "plain terms", "mma.sync in tf32", "mma.sync in f16", "mma.sync in bf16",
        "mma.sync in f64", "at each warp's pace", "in raster groups", "epilogue reduction", "parts"}},
      {"gemm",
       {"on 3 bf16 pieces", "on 2 scaled f16 pieces", "on scaled f16", "on tf32", "on f16", "on bf16", "on i8", "on u8",
        "by cp.async", "packs", "by TMA", "multicast", "epilogue reduction", "parts"}},
      {"chain", {"steps"}},
      {"stencil", {"steps", "across the lines", "parts"}},
      {"relay",
       {"wgmma", "mma.sync", "in f16", "in bf16", "1 sweep", "sweeps", "running peak", "masked", "overlapping",
        "parts"}}};
  return table.contains(family) ? table.at(family) : std::vector<std::string_view>();
}

std::string key_of(std::string_view family, std::string_view engine = "") {
  return fmt::format("{}: {}", family, engine);
}

}  // namespace

Counts count_plan(const Plan& plan, std::int64_t cases, bool is_forced) {
  const runtime::Recipe& recipe = *plan.state().recipe;
  Counts counts = {{"cases", cases},
                   {"plans", 1},
                   {"kernels", std::ssize(recipe.binaries)},
                   {"forced", is_forced ? cases : 0},
                   {"dynamic", recipe.dynamics.parameters.empty() ? 0 : cases}};
  for (const runtime::Launch& launch : recipe.launches) {
    counts[key_of(launch.family)] = cases;
    for (const std::string_view engine : engines_of(launch.family)) {
      if (launch.schedule.find(engine) != std::string::npos) counts[key_of(launch.family, engine)] = cases;
    }
  }
  return counts;
}

Counts count_one_shot(Specialize setting) { return {{"cases", 1}, {key_of("one-shot", to_string(setting)), 1}}; }

Counts count_cases(std::string_view kind, std::int64_t cases) { return {{"cases", cases}, {key_of(kind), cases}}; }

std::int64_t cases_in(const Counts& counts) { return counts.contains("cases") ? counts.at("cases") : 0; }

std::string to_table(Counts counts) {
  std::string table;
  for (const cuda::FamilyRow& row : cuda::families) {
    const std::string_view family = row.name;
    table += fmt::format("{:<26}{:>8}\n", family, counts[key_of(family)]);
    for (const std::string_view engine : engines_of(family)) {
      table += fmt::format("  {:<24}{:>8}\n", engine, counts[key_of(family, engine)]);
    }
  }
  for (const Specialize setting : test::specialize_settings) {
    table += fmt::format("one-shot, {:<16}{:>8}\n", to_string(setting), counts[key_of("one-shot", to_string(setting))]);
  }
  for (const std::string_view kind : {block_sparse, constants}) {
    table += fmt::format("{:<26}{:>8}\n", kind, counts[key_of(kind)]);
  }
  return table +
         fmt::format("{} cases ran {} plans with {} kernels: {} forced a candidate, and {} had dynamic extents\n",
                     counts["cases"], counts["plans"], counts["kernels"], counts["forced"], counts["dynamic"]);
}

}  // namespace ricci::soak
