#include "compiler/pipeline.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/interface.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/passes/build_program.hpp"
#include "compiler/passes/choose_layouts.hpp"
#include "compiler/passes/expand_reductions.hpp"
#include "compiler/passes/fold_constants.hpp"
#include "compiler/passes/forward_outputs.hpp"
#include "compiler/passes/fuse.hpp"
#include "compiler/passes/gather_products.hpp"
#include "compiler/passes/hoist_broadcasts.hpp"
#include "compiler/passes/hoist_invariants.hpp"
#include "compiler/passes/isolate_factors.hpp"
#include "compiler/passes/lower_to_kernels.hpp"
#include "compiler/passes/order_contractions.hpp"
#include "compiler/passes/plan_workspace.hpp"
#include "compiler/passes/round_factors.hpp"
#include "compiler/passes/separate_aliases.hpp"
#include "compiler/passes/share_work.hpp"
#include "compiler/passes/simplify.hpp"
#include "compiler/passes/split_bodies.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::compiler {
namespace {

/// No machine has room for a larger temporary, and under this bound the workspace's offsets cannot overflow.
constexpr std::int64_t max_temporary_bytes = std::int64_t{1} << 48;

/// The passes from a program as built to its groups. They give nothing if no order keeps to the budget.
using Optimizer = std::optional<ir::GroupedProgram> (*)(ir::Program, const CostModelFor&, const order::Budget&);

/// The search for an order prices each step as a kernel, so an einsum's steps stay apart unless they make a chain.
std::optional<ir::GroupedProgram> optimize_einsum(ir::Program program, const CostModelFor& costs,
                                                  const order::Budget& budget) {
  program = simplify(std::move(program));
  program = isolate_factors(std::move(program), Products::all);
  const auto has_many_factors = [](const ir::Definition& each) { return factors_of(each.body).size() > 2; };
  const bool may_chain = std::ranges::any_of(program.definitions, has_many_factors);
  std::optional<ir::Program> ordered = order_contractions(std::move(program), Products::all, costs, budget);
  if (!ordered) return std::nullopt;
  program = hoist_broadcasts(std::move(*ordered), costs, budget);
  return may_chain ? fuse_chains(std::move(program), costs, budget) : group_singly(std::move(program));
}

ir::Program tidy(ir::Program program) {
  program = simplify(std::move(program));
  program = share_work(std::move(program));
  program = fold_constants(std::move(program));
  return simplify(std::move(program));
}

/// Takes the work apart into its cheapest steps, and then fuses those.
std::optional<ir::GroupedProgram> optimize_statements(ir::Program program, const CostModelFor& costs,
                                                      const order::Budget& budget) {
  program = tidy(expand_reductions(std::move(program)));
  program = tidy(gather_products(std::move(program)));
  program = isolate_factors(std::move(program), Products::contractions);
  std::optional<ir::Program> ordered = order_contractions(std::move(program), Products::contractions, costs, budget);
  if (!ordered) return std::nullopt;
  program = hoist_broadcasts(std::move(*ordered), costs, budget);
  program = tidy(hoist_invariants(std::move(program)));
  program = split_bodies(std::move(program), budget);
  program = forward_outputs(std::move(program));
  return fuse(std::move(program), costs, budget);
}

/// The size of the largest temporary that is stored and is within the bound; 0 if there is none.
std::int64_t largest_temporary(const ir::GroupedProgram& grouped, std::int64_t bound = INT64_MAX) {
  std::int64_t largest = 0;
  for (const ir::Group& group : grouped.groups) {
    for (const ir::Group::Store& store : group.stores) {
      const ir::Tensor& tensor = grouped.program.tensors[store.element.tensor];
      const std::int64_t bytes = dense_bytes(tensor);
      if (tensor.role == ir::Role::temporary && bytes <= bound) largest = std::max(largest, bytes);
    }
  }
  return largest;
}

/// A bound that rules out the largest temporary that `bound` allowed; negative if it allowed none. Taking a sixteenth
/// off keeps the number of attempts small.
std::int64_t tighten(std::int64_t bound, const ir::GroupedProgram& grouped) {
  const std::int64_t largest = largest_temporary(grouped, bound);
  return largest - largest / 16 - 1;
}

}  // namespace

Lowered lower_expression(Expression expression, const Request& request, const CostModelFor& costs) {
  const ir::Program source = build_program(expression, request);
  const Optimizer optimize = is_program(expression) ? optimize_statements : optimize_einsum;
  // The products whose rate matters are large, and so will have their factors rounded.
  const CostModelFor rounded_costs = [&](DType type) {
    return costs(source.is_all_bf16 && type == DType::f32 ? DType::bf16 : type);
  };

  // The attempts do not depend on the limit, so the least workspace among them is a limit that is sure to work.
  std::int64_t least_bytes = INT64_MAX;
  for (const order::Excess excess : {order::Excess::avoid, order::Excess::chain, order::Excess::unfactor}) {
    if (excess == order::Excess::chain && !costs(DType::f32).chain_seconds) continue;
    for (order::Budget budget{max_temporary_bytes, excess}; budget.temporary_bytes >= 0;) {
      std::optional<ir::GroupedProgram> grouped = optimize(source, rounded_costs, budget);
      if (!grouped) break;
      grouped = separate_aliases(round_factors(std::move(*grouped), costs), request.overlaps);
      if (largest_temporary(*grouped) > max_temporary_bytes) break;
      const Workspace workspace = plan_workspace(*grouped);
      if (workspace.bytes <= request.memory_limit) {
        return lower_to_kernels(choose_layouts(std::move(*grouped)), workspace, request.overlaps);
      }
      least_bytes = std::min(least_bytes, workspace.bytes);
      budget.temporary_bytes = tighten(budget.temporary_bytes, *grouped);
    }
  }
  if (least_bytes == INT64_MAX) {
    fail(ErrorKind::memory, "every order of contraction that was found needs a temporary of more than 2^48 bytes");
  }
  fail(ErrorKind::memory, "no order of contraction fits the memory limit of {} bytes: a limit of {} bytes would do",
       request.memory_limit, least_bytes);
}

}  // namespace ricci::compiler
