#include "compiler/pipeline.hpp"

#include <utility>

#include "compiler/filters/lower_filters.hpp"
#include "compiler/fusion/fuse.hpp"
#include "compiler/fusion/round_factors.hpp"
#include "compiler/fusion/unroll_constants.hpp"
#include "compiler/lowering/choose_layouts.hpp"
#include "compiler/lowering/lower_to_kernels.hpp"
#include "compiler/lowering/place_updates.hpp"
#include "compiler/lowering/separate_aliases.hpp"
#include "compiler/passes/expand_reductions.hpp"
#include "compiler/passes/fence_products.hpp"
#include "compiler/passes/fold_constants.hpp"
#include "compiler/passes/forward_outputs.hpp"
#include "compiler/passes/gather_products.hpp"
#include "compiler/passes/guard_updates.hpp"
#include "compiler/passes/hoist_broadcasts.hpp"
#include "compiler/passes/hoist_invariants.hpp"
#include "compiler/passes/isolate_constants.hpp"
#include "compiler/passes/isolate_factors.hpp"
#include "compiler/passes/share_work.hpp"
#include "compiler/passes/simplify.hpp"
#include "compiler/passes/split_bodies.hpp"
#include "compiler/passes/split_quotients.hpp"
#include "compiler/passes/unwrap_periods.hpp"

namespace ricci::compiler {
namespace {

ir::Program tidy(ir::Program program) {
  program = simplify(std::move(program));
  program = share_work(std::move(program));
  program = fold_constants(std::move(program));
  return simplify(std::move(program));
}

}  // namespace

ir::Program einsum_before_ordering(ir::Program program, bool has_order) {
  program = simplify(std::move(program));
  if (!has_order) program = isolate_constants(std::move(program), false);
  return isolate_factors(std::move(program), Products::all);
}

ir::Program tidy_statements(ir::Program program, const CostModel& costs) {
  program = expand_reductions(std::move(program));
  program = lower_filters(std::move(program), costs);
  return tidy(std::move(program));
}

ir::Program statements_before_ordering(ir::Program program, const CostModel& costs, std::vector<Overlap>& overlaps) {
  program = tidy_statements(std::move(program), costs);
  program = guard_updates(std::move(program), overlaps);
  program = tidy(gather_products(std::move(program)));
  program = isolate_constants(std::move(program), true);
  return isolate_factors(std::move(program), Products::contractions);
}

ir::GroupedProgram einsum_after_ordering(ir::Program program, const CostModel& costs, const order::Budget& budget,
                                         bool may_chain) {
  program = isolate_constants(std::move(program), false);
  program = hoist_broadcasts(std::move(program), costs, budget);
  return may_chain ? fuse_chains(std::move(program), costs, budget) : group_singly(std::move(program));
}

ir::GroupedProgram statements_after_ordering(ir::Program program, const CostModel& costs, const order::Budget& budget) {
  program = hoist_broadcasts(std::move(program), costs, budget);
  program = split_quotients(std::move(program));
  program = unwrap_periods(std::move(program));
  program = tidy(hoist_invariants(std::move(program)));
  program = split_bodies(std::move(program), budget);
  program = fence_products(std::move(program));
  program = forward_outputs(std::move(program));
  return fuse(std::move(program), costs, budget);
}

ir::GroupedProgram settle_temporaries(ir::GroupedProgram grouped, const CostModel& costs,
                                      std::span<const Overlap> overlaps) {
  grouped = round_factors(std::move(grouped), costs);
  verify(grouped.program);
  const bool is_pure = overlaps.empty() && !grouped.program.checks.assigns_parts;
  grouped = place_updates(std::move(grouped), overlaps);
  grouped = separate_aliases(std::move(grouped), overlaps);
  return unroll_constants(std::move(grouped), is_pure);
}

std::vector<Step> lower_groups(ir::GroupedProgram grouped, const Workspace& workspace,
                               std::span<const Overlap> overlaps) {
  grouped = choose_layouts(std::move(grouped));
  return lower_to_kernels(grouped, workspace, overlaps);
}

}  // namespace ricci::compiler
