#include "compiler/filters/rewriter.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::filters {
namespace {

using ir::Function;
using ir::Scalar;

constexpr std::size_t most_condition_nodes = 512;

/// For each tensor, whether an output needs it other than through a filter, or tests it for equality with a float.
std::vector<bool> find_needed_whole(const ir::Program& program) {
  std::vector<bool> is_needed(program.tensors.size());
  for (const ir::Definition& definition : std::views::reverse(program.definitions)) {
    if (program.tensors[definition.result].role == ir::Role::output) is_needed[definition.result] = true;
    for_each_node(definition.body, [&](const Scalar& node) {
      const ir::Call* test = as_call(node, Function::equal);
      if (test == nullptr || !ir::is_inexact(working_type(*test)) ||
          std::holds_alternative<ir::Constant>(test->arguments[1].node)) {
        return;
      }
      for (const ir::Load& load : with_body(definition, node).loads) is_needed[load.tensor] = true;
    });
    if (!is_needed[definition.result] || (filter_of(definition.body) != nullptr && !traversal_of(definition.body))) {
      continue;
    }
    for (const ir::TensorId read : tensors_read(definition)) is_needed[read] = true;
  }
  return is_needed;
}

std::vector<ir::AxisId> listed(const ir::AxisSet& axes) { return {axes.begin(), axes.end()}; }

}  // namespace

ir::AxisId Filtered::add_axis(std::string name, const ir::Extent& length) {
  definition.axes.push_back({std::move(name), length});
  return definition.axes.size() - 1;
}

void Rewriter::run() {
  is_needed_whole_ = find_needed_whole(program_);
  for (ir::Definition& definition : std::exchange(program_.definitions, {})) add(std::move(definition));
}

void Rewriter::add(ir::Definition definition) {
  if (definition.placement.empty()) sources_.try_emplace(definition.result, definition);
  if (const Scalar* condition = filter_of(definition.body); condition != nullptr && !traversal_of(definition.body)) {
    Filtered filtered{.definition = definition, .term = term_of(definition.body)};
    const Scalar spelt = spelt_out(filtered.definition, *condition);
    filtered.tests = tests_in(filtered.definition, spelt);
    if (std::ranges::any_of(ways_, [&](Way way) { return way(*this, filtered); })) return;
  }
  program_.definitions.push_back(std::move(definition));
}

void Rewriter::finish(const Filtered& filtered, const ir::AxisSet& reduced, Scalar body) {
  add(narrow(filtered.definition, {output_axes(filtered.definition), listed(reduced), std::move(body)}));
}

Scalar Rewriter::store(Filtered& filtered, const ir::Part& part) {
  Scalar value = extract(program_, filtered.definition, part, part.body.type);
  ir::Definition stored = std::move(program_.definitions.back());
  program_.definitions.pop_back();
  add(std::move(stored));
  return value;
}

Scalar Rewriter::store(Filtered& filtered, const ir::Part& part, ir::Reduction reduction) {
  const ir::Reduction own = std::exchange(filtered.definition.reduction, reduction);
  Scalar value = store(filtered, part);
  filtered.definition.reduction = own;
  return value;
}

Table Rewriter::sort(Filtered& filtered, ir::AxisId terms, const Scalar& key, const ir::Size& bins) {
  const ir::Extent entries = bins + 1 + filtered.extent(terms);
  const ir::AxisId entry = filtered.add_axis("entry", entries);
  const DType type = entries.is_static() && entries.value <= INT32_MAX ? DType::i32 : DType::i64;
  const Scalar sorted = ir::call(Function::sorted, {cast(ir::position_of(entry), type), cast(key, type)});
  return {cast(store(filtered, {{entry}, {terms}, sorted}, ir::Reduction::sum), DType::i64), entry};
}

void Rewriter::reduce_first(Filtered& filtered, const ir::AxisSet& axes) {
  const std::vector<Test> tests = std::exchange(filtered.tests, {});
  if (axes.empty()) {
    if (!tests.empty()) {
      filtered.term = ir::call(Function::select, {conjunction(tests), filtered.term, filtered.identity()});
    }
    return;
  }
  const Scalar body = filtered_by(tests, filtered.term);
  filtered.term = store(filtered, {listed(ir::apart_from(filtered.axes_of(body), axes)), listed(axes), body});
}

Scalar Rewriter::narrow_sources(Filtered& filtered, const Scalar& value, const ir::Displacement& displacement) {
  ir::Definition& definition = filtered.definition;
  return substitute(value, [&](const Scalar& leaf) {
    const ir::Definition* source = source_of(definition, leaf);
    if (source == nullptr) return leaf;
    const std::vector<ir::AxisId> kept = varying_axes(definition, displace(definition.loads, leaf, displacement));
    if (2 * positions(definition.axes, kept) > positions(definition.axes, varying_axes(definition, leaf))) return leaf;
    // Two copies of a sum of floats could differ.
    const bool reduces = source->rank < source->axes.size();
    if (reduces && source->result < is_needed_whole_.size() && is_needed_whole_[source->result]) return leaf;

    const ir::AxisId first = definition.axes.size();
    Scalar body = inline_body(definition, *source, definition.loads[*load_of(leaf)].subscripts);
    std::vector<ir::AxisId> reduced = reduced_axes(definition);
    std::erase_if(reduced, [&](ir::AxisId axis) { return axis < first; });
    body = displace(definition.loads, narrow_sources(filtered, body, displacement), displacement);
    const ir::AxisSet varying = ir::apart_from(filtered.axes_of(body), ir::set_of(reduced));
    return cast(store(filtered, {listed(varying), reduced, body}, source->reduction), leaf.type);
  });
}

Scalar Rewriter::value_of(Filtered& filtered, const ir::Size& size) const {
  return ir::value_of(size, program_, filtered.definition.loads);
}

Scalar Rewriter::is_inside(Filtered& filtered, const Linear& position, const ir::Extent& extent) const {
  ir::Size least = position.constant;
  ir::Size most = position.constant;
  for (const auto& [axis, coefficient] : position.axes) {
    ir::Size& end = coefficient < 0 ? least : most;
    end = end + (filtered.extent(axis) + -1) * coefficient;
  }
  const auto is_sure = [&](const ir::Size& margin) {
    return position.atoms.empty() && margin.is_static() && margin.value >= 0;
  };
  const Scalar value = ir::value_of(image_of(position));
  Scalar holds = ir::constant(1, DType::boolean);
  if (!is_sure(least)) holds = ir::call(Function::greater_equal, {value, ir::constant(0, DType::i64)});
  if (is_sure(extent + most * -1 + -1)) return holds;
  return ir::both(std::move(holds), ir::call(Function::less, {value, value_of(filtered, extent)}));
}

const ir::Definition* Rewriter::source_of(const ir::Definition& reader, const Scalar& leaf) const {
  if (!std::holds_alternative<ir::Loaded>(leaf.node)) return nullptr;
  const auto found = sources_.find(reader.loads[*load_of(leaf)].tensor);
  return found == sources_.end() || traversal_of(found->second.body) ? nullptr : &found->second;
}

/// A condition may have been given a name, or its parts may.
Scalar Rewriter::spelt_out(ir::Definition& definition, const Scalar& condition) const {
  Scalar spelt = condition;
  for (bool grows = true; grows && count_nodes(spelt) < most_condition_nodes;) {
    grows = false;
    spelt = substitute(std::move(spelt), [&](const Scalar& leaf) {
      const ir::Definition* source = source_of(definition, leaf);
      if (source == nullptr || source->rank < source->axes.size() || !can_repeat(source->body) ||
          can_fault(source->body) || ir::is_inexact(leaf.type)) {
        return leaf;
      }
      grows = true;
      return cast(inline_body(definition, *source, definition.loads[*load_of(leaf)].subscripts), leaf.type);
    });
  }
  // Equal loads must have one number, for equal atoms to look alike.
  return substitute(std::move(spelt), [&](const Scalar& leaf) {
    const auto load = load_of(leaf);
    return load ? with_load(leaf, add_load(definition.loads, definition.loads[*load])) : leaf;
  });
}

bool lower_to_mask(Rewriter& rewriter, Filtered filtered) {
  rewriter.reduce_first(filtered, {});
  rewriter.finish(filtered, ir::set_of(reduced_axes(filtered.definition)), filtered.term);
  return true;
}

Scalar filtered_by(const std::vector<Test>& tests, Scalar term) {
  return tests.empty() ? std::move(term) : ir::call(Function::when, {conjunction(tests), std::move(term)});
}

Scalar tightest(const std::vector<Bound>& bounds, bool is_upper, Scalar otherwise) {
  for (const Bound& bound : bounds) {
    if (bound.is_upper != is_upper) continue;
    otherwise =
        ir::call(is_upper ? Function::min : Function::max, {ir::value_of(image_of(bound.limit)), std::move(otherwise)});
  }
  return otherwise;
}

}  // namespace ricci::filters
