#include "compiler/pipeline.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/passes/build_program.hpp"
#include "compiler/passes/choose_layouts.hpp"
#include "compiler/passes/hoist_broadcasts.hpp"
#include "compiler/passes/isolate_factors.hpp"
#include "compiler/passes/lower_to_kernels.hpp"
#include "compiler/passes/order_contractions.hpp"
#include "compiler/passes/plan_workspace.hpp"
#include "compiler/passes/separate_aliases.hpp"
#include "compiler/passes/simplify.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::compiler {
namespace {

/// No machine has room for a larger temporary, and under this bound the workspace's offsets cannot overflow.
constexpr std::int64_t max_temporary_bytes = std::int64_t{1} << 48;

/// Nothing if no order keeps to the budget.
std::optional<ir::Program> optimize(ir::Program program, const Request& request, const CostModelFor& costs,
                                    const order::Budget& budget) {
  program = simplify(std::move(program));
  program = isolate_factors(std::move(program));
  std::optional<ir::Program> ordered = order_contractions(std::move(program), costs, budget);
  if (!ordered) return std::nullopt;
  program = hoist_broadcasts(std::move(*ordered), costs, budget);
  if (!request.overlaps.empty()) program = separate_aliases(std::move(program));
  return choose_layouts(std::move(program));
}

/// A bound that rules out the largest temporary that `bound` allowed; negative if it allowed none. Taking a sixteenth
/// off keeps the number of attempts small.
std::int64_t tighten(std::int64_t bound, const ir::Program& program) {
  std::int64_t largest = 0;
  for (const ir::Tensor& tensor : program.tensors) {
    const std::int64_t bytes = dense_bytes(tensor);
    if (tensor.role == ir::Role::temporary && bytes <= bound) largest = std::max(largest, bytes);
  }
  return largest - largest / 16 - 1;
}

}  // namespace

Lowered lower_expression(Expression expression, const Request& request, const CostModelFor& costs) {
  const ir::Program source = build_program(expression, request);

  // The attempts do not depend on the limit, so the least workspace among them is a limit that is sure to work.
  std::int64_t least_bytes = INT64_MAX;
  for (const order::Excess excess : {order::Excess::avoid, order::Excess::unfactor}) {
    for (order::Budget budget{max_temporary_bytes, excess}; budget.temporary_bytes >= 0;) {
      const std::optional<ir::Program> program = optimize(source, request, costs, budget);
      if (!program) break;
      const Workspace workspace = plan_workspace(*program);
      if (workspace.bytes <= request.memory_limit) return lower_to_kernels(*program, workspace);
      least_bytes = std::min(least_bytes, workspace.bytes);
      budget.temporary_bytes = tighten(budget.temporary_bytes, *program);
    }
  }
  if (least_bytes == INT64_MAX) {
    fail(ErrorKind::memory, "every order of contraction that was found needs a temporary of more than 2^48 bytes");
  }
  fail(ErrorKind::memory, "no order of contraction fits the memory limit of {} bytes: a limit of {} bytes would do",
       request.memory_limit, least_bytes);
}

}  // namespace ricci::compiler
