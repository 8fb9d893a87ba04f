#include "runtime/blocks/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/blocks/schedule.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/order/search.hpp"
#include "compiler/passes/given_order.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/float_mode.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/log.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/blocks/legs.hpp"
#include "runtime/blocks/operand.hpp"
#include "runtime/blocks/structure.hpp"
#include "runtime/cache/orders.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {
namespace {

using blocks::Labels;
using blocks::Legs;
using blocks::Pattern;
using blocks::Value;

/// Those of the dense tensors that the operands stand for.
std::vector<Spec> dense_specs(std::span<const BlockOperand> operands) {
  std::vector<Spec> specs;
  for (const BlockOperand& operand : operands) {
    const BlockStructure* structure = structure_of(operand);
    specs.push_back(
        {anchor_of(operand).dtype(), structure != nullptr ? structure->shape() : anchor_of(operand).shape()});
  }
  return specs;
}

Pattern all_blocks(const Labels& labels, const Legs& legs, std::size_t operand) {
  double count = 1;
  for (const blocks::Label label : labels) count *= static_cast<double>(legs[label].size());
  if (count > max_blocks) {
    fail(ErrorKind::limit, "operand {} is dense, and so has {} blocks, but the limit is {}", operand, count,
         max_blocks);
  }
  Pattern pattern{labels};
  blocks::Sections block(labels.size(), 0);
  while (pattern.count < static_cast<std::size_t>(count)) {
    std::size_t rest = pattern.count;
    for (std::size_t axis = labels.size(); axis-- > 0; rest /= legs[labels[axis]].size()) {
      block[axis] = static_cast<char32_t>(rest % legs[labels[axis]].size());
    }
    pattern.add(block);
  }
  return pattern;
}

/// The best for dense tensors, unless the options give one.
order::Tree first_order(const shape_free::Labelling& labelling, shape_free::Specs specs, const blocks::Machine& machine,
                        const Options& options) {
  order::Finder finder(options.search, order_store());
  if (options.order) finder.fix({compiler::tree_of_path(*options.order, specs.size())});
  if (specs.size() <= 2) return specs.size() == 1 ? order::Tree{{0}} : order::Tree{{0, 1}};
  order::Tree tree = find_tree(labelling, specs, machine.type, machine.rates, finder);
  ensure(!tree.empty(), "an einsum with no limit has an order");
  return tree;
}

void check_output(const BlockOperand& output) {
  std::vector<std::pair<const Tensor::State*, std::size_t>> blocks;
  for (const Tensor& block : tensors_of(output)) {
    ir::validate_writable(block.spec(), "the output");
    blocks.emplace_back(&block.state(), blocks.size());
  }
  std::ranges::sort(blocks, {}, [](const auto& block) { return block.first->addresses.begin; });
  for (auto first = blocks.begin(); first != blocks.end(); ++first) {
    for (auto next = first + 1; next != blocks.end() && next->first->addresses.begin < first->first->addresses.end;
         ++next) {
      if (!first->first->overlaps(*next->first)) continue;
      fail(ErrorKind::argument, "blocks {} and {} of the output share an element", first->second, next->second);
    }
  }
}

Value output_value(BlockPlan& plan, const BlockProblem& problem, const Pattern& found, const Labels& kept,
                   const Legs& legs) {
  const std::size_t buffer = problem.operands.size();
  if (problem.output != nullptr && structure_of(*problem.output) != nullptr) {
    return value_of(*problem.output, {kept}, buffer, legs);
  }

  const Pattern pattern = sorted(found, kept);
  if (problem.output != nullptr) {
    plan.clears_output = count_elements(pattern, legs) < static_cast<double>(anchor_of(*problem.output).size());
    return value_of(*problem.output, pattern, buffer, legs);
  }
  plan.result = make_structure({legs.begin(), legs.begin() + std::ssize(kept)}, pattern);
  return end_to_end(pattern, buffer, {kept.rbegin(), kept.rend()}, legs);
}

void log_stages(const blocks::Schedule& schedule, const blocks::Machine& machine) {
  constexpr std::array names = {"large tiles", "small tiles", "thin", "narrow", "sums", "sums by warps"};
  std::string text = fmt::format("a block-sparse einsum, with a workspace of {} bytes:", schedule.workspace_bytes);
  for (const blocks::Stage& stage : schedule.stages) {
    const char* kind = !stage.has_right       ? "copies or sums"
                       : machine.is_grouped() ? names.at(static_cast<std::size_t>(stage.kernel))
                                              : "products";
    text += fmt::format("\n  {}: {} tasks, {} terms, {} elements", kind, stage.tasks.size(), stage.terms.size(),
                        stage.tensors[blocks::result].elements());
  }
  log(text);
}

/// Fills in all of the plan but its runner.
std::vector<blocks::Stage> find_stages(BlockPlan& plan, const BlockProblem& problem) {
  const DefaultFloatMode mode;
  const Options& options = problem.options;
  const Device device = anchor_of(problem.operands.front()).device();
  const Problem dense = make_problem(problem.expression, {}, options, device);
  const Backend& backend = backend_of(device);
  const DType type = anchor_of(problem.operands.front()).dtype();
  const blocks::Machine machine{type, backend.costs(device.target()).rates(type),
                                backend.grouped != nullptr ? backend.grouped->multiprocessors(device.target()) : 0,
                                problem.bias};

  const std::vector<Spec> specs = dense_specs(problem.operands);
  const Problem::Specs listed(specs.begin(), specs.end());
  const shape_free::Labelling labelling = shape_free::label(problem.expression, listed);
  const Legs legs = find_legs(problem, labelling);
  if (problem.output != nullptr) check_output(*problem.output);
  std::vector<Value> values;
  std::vector<Pattern> patterns;
  for (const BlockOperand& operand : problem.operands) {
    const Labels& labels = labelling.operands[values.size()];
    Pattern pattern = structure_of(operand) != nullptr ? Pattern{labels} : all_blocks(labels, legs, values.size());
    values.push_back(diagonal_of(value_of(operand, std::move(pattern), values.size(), legs)));
    patterns.push_back(values.back().pattern);
  }

  Labels kept(labelling.rank);
  std::iota(kept.begin(), kept.end(), blocks::Label{0});
  const auto root =
      grow_tree(patterns, kept, first_order(labelling, listed, machine, options), !options.order, legs, machine);
  const Value output = output_value(plan, problem, root->pattern, kept, legs);
  blocks::Schedule schedule = blocks::schedule(*root, values, output, legs, machine, dense.memory_limit);
  if (log_level() >= LogLevel::plans) log_stages(schedule, machine);
  plan.temporaries = std::move(schedule.temporaries);
  plan.workspace_bytes = schedule.workspace_bytes;
  return std::move(schedule.stages);
}

}  // namespace

BlockPlan make_plan(const BlockProblem& problem) {
  BlockPlan plan;
  const auto find = [&] { return find_stages(plan, problem); };
  const std::vector<blocks::Stage> stages =
      problem.operands.size() > order::max_exact_operands ? on_worker(find) : find();

  const Tensor& first = anchor_of(problem.operands.front());
  if (backend_of(first.device()).grouped != nullptr) {
    plan.runner = run_from_table(stages, first.dtype(), first.device(), problem.options.stream);
  } else {
    const KernelLibrary* library = find_library(first.device().target());
    ensure(library != nullptr, "the CPU has shape-free kernels");
    plan.runner = run_task_by_task(stages, first.dtype(), *library);
  }
  return plan;
}

}  // namespace ricci::runtime
