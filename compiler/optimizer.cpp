#include "compiler/optimizer.hpp"

#include <algorithm>
#include <utility>

#include "compiler/frontend/build_program.hpp"
#include "compiler/frontend/interface.hpp"
#include "compiler/lowering/lower_to_kernels.hpp"
#include "compiler/passes/forward_outputs.hpp"
#include "compiler/passes/given_order.hpp"
#include "compiler/passes/guard_updates.hpp"
#include "compiler/slicing/dynamic_cuts.hpp"

namespace ricci::compiler {
namespace {

/// For each tensor, its size if it is a temporary that is stored, and else 0.
std::vector<std::int64_t> stored_bytes(const ir::GroupedProgram& grouped) {
  std::vector<std::int64_t> bytes(grouped.program.tensors.size());
  for (const ir::Group& group : grouped.groups) {
    for (const ir::Group::Store& store : group.stores) {
      const ir::Tensor& tensor = grouped.program.tensors[store.element.tensor];
      if (tensor.role == ir::Role::temporary) bytes[store.element.tensor] = dense_bytes(tensor);
    }
  }
  return bytes;
}

/// The size of the largest temporary that is stored and is within the bound; 0 if there is none.
std::int64_t largest_temporary(const ir::GroupedProgram& grouped, std::int64_t bound = INT64_MAX) {
  std::int64_t largest = 0;
  for (const std::int64_t bytes : stored_bytes(grouped)) {
    if (bytes <= bound) largest = std::max(largest, bytes);
  }
  return largest;
}

/// Those of the request, and of what outputs hold before the run.
std::vector<Overlap> overlaps_of(const ir::Program& program, const Request& request) {
  std::vector<Overlap> overlaps = request.overlaps;
  for (Overlap& overlap : overlaps) {
    overlap.is_sure = program.checks.assigns_parts && overlap.is_exact &&
                      request.input_names[overlap.input] == request.output_names[overlap.output];
  }
  for (const ir::Tensor& tensor : program.tensors) {
    if (tensor.role != ir::Role::input || tensor.position < request.inputs.size()) continue;
    overlaps.push_back({tensor.position - request.inputs.size(), tensor.position, true, true});
  }
  return overlaps;
}

}  // namespace

Optimizer::Optimizer(Expression expression, const Request& request, const CostModel& costs)
    : request_(request),
      costs_(costs),
      is_einsum_(!is_program(expression)),
      finder_(request.search, request.store),
      source_(build_program(expression, request)),
      overlaps_(overlaps_of(source_, request)) {
  prepared_ = is_einsum_ ? einsum_before_ordering(source_, request.order != nullptr)
                         : statements_before_ordering(source_, costs, overlaps_);
  finder_.expect(count_large_products(prepared_, products()), static_cast<double>(request.memory_limit));
  if (request.order == nullptr) return;
  if (auto tree = import_order(*request.order, source_, prepared_)) finder_.fix(std::move(*tree));
}

std::optional<Attempt> Optimizer::whole(const order::Budget& budget) {
  auto orders = choose_orders(prepared_, products(), costs_, budget, finder_);
  return orders ? follow(prepared_, std::move(*orders), budget) : std::nullopt;
}

std::optional<Attempt> Optimizer::sliced(Room room, bool must_fit) {
  auto [orders, peak_bytes] = choose_sliced_orders(prepared_, products(), costs_, room, finder_);
  if (must_fit && peak_bytes > room.bytes) return std::nullopt;
  const order::Budget budget{static_cast<std::int64_t>(std::min<double>(room.bytes, max_temporary_bytes))};
  // No later pass could let a loop write an output that only copies its result.
  const bool has_loop = std::ranges::any_of(orders, [](const ProductOrder& each) { return !each.thicknesses.empty(); });
  return follow(has_loop ? forward_outputs(prepared_) : prepared_, std::move(orders), budget);
}

std::optional<Attempt> Optimizer::chunked(const Attempt& whole, std::int64_t room) const {
  if (is_einsum_ || !may_slice()) return std::nullopt;
  // Passes only add tensors, so these have the numbers that they have in the attempt.
  ir::Program program = forward_outputs(order_contractions(prepared_, products(), whole.orders).program);
  const std::vector<ChunkedRegion> regions = find_chunks(program, stored_bytes(whole.parts.front().grouped), room);
  if (regions.empty()) return std::nullopt;
  Phases phases = split_phases(arrange_chunks(std::move(program), regions), overlaps_);
  return optimize_phases({whole.orders, std::move(phases)}, {max_temporary_bytes});
}

double Optimizer::operand_bytes() const {
  double bytes = 0;
  for (const ir::Tensor& tensor : source_.tensors) {
    if (tensor.role != ir::Role::temporary) bytes += static_cast<double>(dense_bytes(tensor));
  }
  return bytes;
}

std::optional<Lowered> Optimizer::with_dynamic_cuts() {
  if (!is_einsum_ || source_.parameters.empty() || !overlaps_.empty() || source_.definitions.size() != 1) {
    return std::nullopt;
  }
  ir::Program cut = source_;
  std::vector<DynamicCut> cuts = cut_output(cut);
  cut = einsum_before_ordering(std::move(cut));
  auto orders = choose_orders(cut, products(), costs_, {max_temporary_bytes}, finder_);
  std::optional<Attempt> attempt = orders ? follow(cut, std::move(*orders), {max_temporary_bytes}) : std::nullopt;
  if (!attempt || cuts.empty() || attempt->largest_temporary == 0) return std::nullopt;

  Lowered lowered = lower(std::move(*attempt));
  lowered.dynamics.parameters = cut.parameters;
  lowered.dynamics.cuts = std::move(cuts);
  if (typical_workspace(lowered.dynamics, request_.memory_limit) > request_.memory_limit) return std::nullopt;
  return lowered;
}

std::optional<Attempt> Optimizer::follow(const ir::Program& program, std::vector<ProductOrder> orders,
                                         const order::Budget& budget) const {
  Phases phases = split_phases(order_contractions(program, products(), orders), overlaps_);
  return optimize_phases({std::move(orders), std::move(phases)}, budget);
}

std::optional<Attempt> Optimizer::optimize_phases(Attempt made, const order::Budget& budget) const {
  if (made.phases.held_bytes > max_temporary_bytes) return std::nullopt;
  for (Phase& phase : made.phases.phases) {
    ir::GroupedProgram grouped =
        is_einsum_ ? einsum_after_ordering(std::move(phase.program), costs_, budget, request_.inputs.size() > 2)
                   : statements_after_ordering(std::move(phase.program), costs_, budget);
    grouped = settle_temporaries(std::move(grouped), costs_, phase.overlaps);
    if (largest_temporary(grouped) > max_temporary_bytes) return std::nullopt;
    Workspace workspace = plan_workspace(grouped);
    made.workspace_bytes = std::max(made.workspace_bytes, made.phases.held_bytes + workspace.bytes);
    made.largest_temporary = std::max(made.largest_temporary, largest_temporary(grouped, budget.temporary_bytes));
    made.parts.push_back({std::move(grouped), std::move(workspace)});
  }
  return made;
}

Lowered Optimizer::lower(Attempt attempt) const {
  Lowered lowered{.outputs = output_specs(prepared_),
                  .workspace_bytes = attempt.workspace_bytes,
                  .checks = prepared_.checks,
                  .dynamics = dynamics_of(prepared_, attempt.parts.front().workspace),
                  .loops = std::move(attempt.phases.loops)};
  if (is_einsum_) lowered.order = export_order(prepared_, request_.inputs.size(), attempt.orders);
  for (std::size_t index = 0; index < attempt.parts.size(); ++index) {
    auto& [grouped, workspace] = attempt.parts[index];
    const Phase& phase = attempt.phases.phases[index];
    append_phase(lowered, phase, lower_groups(std::move(grouped), workspace, phase.overlaps),
                 attempt.phases.held_bytes);
  }
  read_outputs_again(lowered, request_.inputs.size());
  return lowered;
}

}  // namespace ricci::compiler
