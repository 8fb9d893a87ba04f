#include "compiler/pipeline.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "compiler/choose_orders.hpp"
#include "compiler/frontend/build_program.hpp"
#include "compiler/frontend/interface.hpp"
#include "compiler/fusion/fuse.hpp"
#include "compiler/fusion/round_factors.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/lowering/choose_layouts.hpp"
#include "compiler/lowering/lower_to_kernels.hpp"
#include "compiler/lowering/plan_workspace.hpp"
#include "compiler/lowering/separate_aliases.hpp"
#include "compiler/passes/expand_reductions.hpp"
#include "compiler/passes/fence_products.hpp"
#include "compiler/passes/fold_constants.hpp"
#include "compiler/passes/forward_outputs.hpp"
#include "compiler/passes/gather_products.hpp"
#include "compiler/passes/given_order.hpp"
#include "compiler/passes/guard_updates.hpp"
#include "compiler/passes/hoist_broadcasts.hpp"
#include "compiler/passes/hoist_invariants.hpp"
#include "compiler/passes/isolate_factors.hpp"
#include "compiler/passes/order_contractions.hpp"
#include "compiler/passes/share_work.hpp"
#include "compiler/passes/simplify.hpp"
#include "compiler/passes/split_bodies.hpp"
#include "compiler/slicing/split_phases.hpp"
#include "compiler/within_limit.hpp"

namespace ricci::compiler {
namespace {

ir::Program tidy(ir::Program program) {
  program = simplify(std::move(program));
  program = share_work(std::move(program));
  program = fold_constants(std::move(program));
  return simplify(std::move(program));
}

// Statements are taken apart into their cheapest steps, and those are then fused. The order of contraction is chosen in
// between.

ir::Program prepare_statements(ir::Program program, std::vector<Overlap>& overlaps) {
  program = guard_updates(tidy_statements(std::move(program)), overlaps);
  program = tidy(gather_products(std::move(program)));
  return isolate_factors(std::move(program), Products::contractions);
}

ir::GroupedProgram finish_statements(ir::Program program, const CostModelFor& costs, const order::Budget& budget) {
  program = hoist_broadcasts(std::move(program), costs, budget);
  program = tidy(hoist_invariants(std::move(program)));
  program = split_bodies(std::move(program), budget);
  program = fence_products(std::move(program));
  program = forward_outputs(std::move(program));
  return fuse(std::move(program), costs, budget);
}

/// The search for an order prices each step as a kernel, so an einsum's steps stay apart unless they make a chain.
ir::GroupedProgram finish_einsum(ir::Program program, const CostModelFor& costs, const order::Budget& budget,
                                 bool may_chain) {
  program = hoist_broadcasts(std::move(program), costs, budget);
  return may_chain ? fuse_chains(std::move(program), costs, budget) : group_singly(std::move(program));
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

/// Optimises one program as often as it takes to fit a memory limit.
class Optimizer {
 public:
  Optimizer(Expression expression, const Request& request, const CostModelFor& costs)
      : request_(request), costs_(costs), is_einsum_(!is_program(expression)), finder_(request.search, request.store) {
    const ir::Program source = build_program(expression, request);
    prepared_ = is_einsum_ ? prepare_einsum(source) : prepare_statements(source, overlaps_);
    finder_.expect(count_large_products(prepared_, products()), static_cast<double>(request.memory_limit));
    if (request.order == nullptr) return;
    if (auto tree = import_order(*request.order, source, prepared_)) finder_.fix(std::move(*tree));
  }

  Attempts attempts() {
    Attempts all;
    const bool must_slice = request_.order != nullptr && !request_.order->slices.empty();
    if (!must_slice) all.whole = std::bind_front(&Optimizer::whole, this);
    if (prepared_.parameters.empty()) all.sliced = std::bind_front(&Optimizer::sliced, this);
    return all;
  }

 private:
  Products products() const { return is_einsum_ ? Products::all : Products::contractions; }

  std::optional<Attempt> whole(const order::Budget& budget) {
    auto orders = choose_orders(prepared_, products(), rounded_costs_, budget, finder_);
    return orders ? attempt(prepared_, std::move(*orders), budget) : std::nullopt;
  }

  std::optional<Attempt> sliced(Room room, bool must_fit) {
    auto [orders, peak_bytes] = choose_sliced_orders(prepared_, products(), rounded_costs_, room, finder_);
    if (must_fit && peak_bytes > room.bytes) return std::nullopt;
    const order::Budget budget{static_cast<std::int64_t>(std::min<double>(room.bytes, max_temporary_bytes))};
    // No later pass could let a loop write an output that only copies its result.
    const bool has_loop =
        std::ranges::any_of(orders, [](const ProductOrder& each) { return !each.thicknesses.empty(); });
    return attempt(has_loop ? forward_outputs(prepared_) : prepared_, std::move(orders), budget);
  }

  std::optional<Attempt> attempt(const ir::Program& program, std::vector<ProductOrder> orders,
                                 const order::Budget& budget) const {
    Phases split = split_phases(order_contractions(program, products(), orders), overlaps_);
    if (split.held_bytes > max_temporary_bytes) return std::nullopt;
    Attempt made;
    std::vector<std::pair<ir::GroupedProgram, Workspace>> parts;
    for (Phase& phase : split.phases) {
      ir::GroupedProgram grouped =
          is_einsum_ ? finish_einsum(std::move(phase.program), rounded_costs_, budget, request_.inputs.size() > 2)
                     : finish_statements(std::move(phase.program), rounded_costs_, budget);
      grouped = separate_aliases(round_factors(std::move(grouped), costs_), phase.overlaps);
      if (largest_temporary(grouped) > max_temporary_bytes) return std::nullopt;
      Workspace workspace = plan_workspace(grouped);
      made.workspace_bytes = std::max(made.workspace_bytes, split.held_bytes + workspace.bytes);
      made.largest_temporary = std::max(made.largest_temporary, largest_temporary(grouped, budget.temporary_bytes));
      parts.emplace_back(std::move(grouped), std::move(workspace));
    }

    Lowered outline{.outputs = output_specs(program),
                    .workspace_bytes = made.workspace_bytes,
                    .checks = program.checks,
                    .dynamics = dynamics_of(program, parts.front().second),
                    .loops = std::move(split.loops)};
    made.lower = [this, outline = std::move(outline), orders = std::move(orders), split = std::move(split),
                  parts = std::move(parts)] {
      Lowered lowered = outline;
      if (is_einsum_) lowered.order = export_order(prepared_, request_.inputs.size(), orders);
      for (std::size_t index = 0; index < parts.size(); ++index) {
        const auto& [grouped, workspace] = parts[index];
        const Phase& phase = split.phases[index];
        append_phase(lowered, phase, lower_to_kernels(choose_layouts(grouped), workspace, phase.overlaps),
                     split.held_bytes);
      }
      read_outputs_again(lowered, request_.inputs.size());
      return lowered;
    };
    return made;
  }

  const Request& request_;
  const CostModelFor& costs_;
  bool is_einsum_;
  order::Finder finder_;
  std::vector<Overlap> overlaps_ = request_.overlaps;
  ir::Program prepared_;

  // The products whose rate matters are large, and so will have their factors rounded.
  CostModelFor rounded_costs_ = [this](DType type) {
    return costs_(prepared_.is_all_bf16 && type == DType::f32 ? DType::bf16 : type);
  };
};

}  // namespace

ir::Program prepare_einsum(ir::Program program) { return isolate_factors(simplify(std::move(program)), Products::all); }

ir::Program tidy_statements(ir::Program program) { return tidy(expand_reductions(std::move(program))); }

Lowered lower_expression(Expression expression, const Request& request, const CostModelFor& costs) {
  Optimizer optimizer(expression, request, costs);
  return lower_within(request.memory_limit, optimizer.attempts(), costs);
}

}  // namespace ricci::compiler
