#include "compiler/fusion/combine.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "compiler/analysis/constant_factor.hpp"
#include "compiler/analysis/dag.hpp"
#include "compiler/analysis/traversed.hpp"
#include "compiler/fusion/match_axes.hpp"
#include "compiler/ir/displace.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::fusion {
namespace {

using ir::Function;
using ir::Group;
using ir::Scalar;

/// These bound the time to compile a kernel, and keep its arguments well within what a launch can pass.
constexpr std::size_t max_nodes = 1000;
constexpr std::size_t max_tensors = 64;

/// Passes and reports see expressions as trees, in which a node stands once for each of its uses.
constexpr double max_tree_nodes = 4000;

constexpr std::int64_t max_written_terms = 64;

bool has_rounding_reduction(const Group& group) { return std::ranges::any_of(group.reductions, &ir::Reduce::rounds); }

/// Counts a reduction's body wherever its result is read, as a back end may have to write it out.
double count_tree_nodes(const Group& group) {
  std::vector<double> of_reductions;
  const auto count = [&](const Scalar& scalar) {
    double nodes = 0;
    for_each_node(scalar, [&](const Scalar& node) {
      const auto* reduced = std::get_if<ir::Reduced>(&node.node);
      nodes += 1 + (reduced != nullptr ? of_reductions[reduced->reduction] : 0);
    });
    return nodes;
  };
  for (const ir::Reduce& reduction : group.reductions) of_reductions.push_back(count(reduction.body));
  double nodes = 0;
  for (const Group::Store& store : group.stores) nodes += count(store.value);
  return nodes;
}

/// Replaces the leaves in the stores, and in the reductions from `first_reduction` on. `replacement` may add more.
void replace_leaves(Group& group, std::size_t first_reduction, const ir::ForLeaf<Scalar>& replacement) {
  for (std::size_t reduction = first_reduction, end = group.reductions.size(); reduction < end; ++reduction) {
    Scalar body = substitute(group.reductions[reduction].body, replacement);
    group.reductions[reduction].body = std::move(body);
  }
  for (Group::Store& store : group.stores) store.value = substitute(std::move(store.value), replacement);
}

/// Adds the guest's loads and reductions to the host, and returns its stores in the host's terms. A guest's axis that
/// has no image becomes a new axis of the host.
std::vector<Group::Store> embed(Group& host, Group guest, const Images& given) {
  std::vector<ir::Subscript> images;
  for (ir::AxisId axis = 0; axis < guest.axes.size(); ++axis) {
    images.push_back(given[axis].value_or(ir::Subscript{.terms = {{host.axes.size()}}}));
    if (!given[axis]) host.axes.push_back(guest.axes[axis]);
  }
  replace_leaves(guest, 0, [&](const Scalar& leaf) -> Scalar {
    if (const auto load = load_of(leaf)) return with_load(leaf, host.loads.size() + *load);
    if (const auto* reduced = std::get_if<ir::Reduced>(&leaf.node)) {
      return {leaf.type, ir::Reduced{host.reductions.size() + reduced->reduction}};
    }
    return {leaf.type, ir::Position{compose(std::get<ir::Position>(leaf.node).subscript, images)}};
  });
  std::vector<std::size_t> members;
  std::ranges::set_union(host.members, guest.members, std::back_inserter(members));
  host.members = std::move(members);
  for (const ir::Load& load : guest.loads) host.loads.push_back(compose(load, images));
  for (ir::Reduce& reduction : guest.reductions) {
    for (ir::AxisId& axis : reduction.axes) axis = *bare_axis(images[axis]);
    host.reductions.push_back(std::move(reduction));
  }
  for (Group::Store& store : guest.stores) store.element = compose(std::move(store.element), images);
  return std::move(guest.stores);
}

/// The images of the producer's output axes at the element that `load` reads.
Images images_at(const Group& producer, const ir::Load& load) {
  Images images(producer.axes.size());
  const ir::Load& stored = producer.stores.front().element;
  for (std::size_t index = 0; index < stored.subscripts.size(); ++index) {
    if (const auto axis = bare_axis(stored.subscripts[index])) images[*axis] = load.subscripts[index];
  }
  return images;
}

/// Whether it loads no more elements than storing its result and reading that back would move. If not, a reader that
/// takes the result in another order would lose more than it saves.
bool loads_little(const Group& producer) {
  const ir::Dag dag = dag_of(producer);
  double loaded = 0;
  for (const ir::Dag::Node& node : dag.nodes) loaded += load_of(node) ? dag.positions(node.varies) : 0;
  return loaded <= 2 * positions(producer.axes, varying_axes(producer.stores.front().element));
}

/// Whether the producer can be worked out for a guarded load, inside its result or not, by guarding its loads. The
/// guarded load must stay near the result, or the offsets of those loads could overflow.
bool can_guard(const Group& producer, const Group& reader, const Scalar& guarded_load) {
  const Images images = images_at(producer, reader.loads[*load_of(guarded_load)]);
  for (ir::AxisId axis = 0; axis < images.size(); ++axis) {
    const ir::Range range = range_of(reader.axes, images[axis].value_or(ir::Subscript{}));
    const std::int64_t extent = producer.axes[axis].extent.value;
    if (range.least < -extent || range.most > 2 * extent) return false;
  }
  const bool is_inside = arguments_of(guarded_load)[0] == ir::constant(1, DType::boolean);
  if (drops_zeros(producer)) return is_inside && producer.reductions.size() == 1 && loads_little(producer);
  bool has_guarded_loads = false;
  for_each_node(producer.stores.front().value, [&](const Scalar& node) {
    has_guarded_loads = has_guarded_loads || std::holds_alternative<ir::GuardedLoad>(node.node);
  });
  return producer.reductions.empty() && (!has_guarded_loads || is_inside);
}

/// What a guarded load from the producer's result gives, if each load of the producer is guarded and displaced in its
/// stead.
Scalar guarded_load_from(Group& host, const Group& producer, const Scalar& guarded_load) {
  const std::span<const Scalar> arguments = arguments_of(guarded_load);
  const ir::Load element = host.loads[*load_of(guarded_load)];
  const std::size_t first_reduction = host.reductions.size();
  const Group::Store stored = embed(host, producer, Images(producer.axes.size())).front();
  ir::Displacement displacement{.guard = arguments[0]};
  for (std::size_t index = 0; index < element.subscripts.size(); ++index) {
    if (const auto axis = bare_axis(stored.element.subscripts[index])) {
      displacement.images[*axis] = {element.subscripts[index], arguments[1 + index]};
    }
  }
  for (ir::Reduce& reduction : std::span(host.reductions).subspan(first_reduction)) {
    reduction.body = displace(host.loads, reduction.body, displacement);
  }
  Scalar value = displace(host.loads, stored.value, displacement);
  const auto* load = std::get_if<ir::GuardedLoad>(&without_casts(value).node);
  const bool gives_zero = load != nullptr && load->arguments.front() == arguments[0];
  if (gives_zero || arguments[0] == ir::constant(1, DType::boolean)) return value;
  const DType type = ir::arithmetic_type(guarded_load.type);
  return cast(ir::call(Function::select, {arguments[0], cast(value, type), ir::constant(0, type)}), guarded_load.type);
}

}  // namespace

bool can_inline(const Slots& slots, std::size_t slot) {
  const Group& producer = slots[slot];
  const ir::Load& stored = producer.stores.front().element;
  const std::vector<ir::AxisId> axes = varying_axes(stored);
  const auto is_plain = [](const ir::Subscript& subscript) { return subscript.terms.empty() || bare_axis(subscript); };
  const auto spans_stored_axis = [&](const ir::Reduce& reduction) {
    return std::ranges::find_first_of(reduction.axes, axes) != reduction.axes.end();
  };
  const std::set<std::size_t>& readers = slots.readers_of(stored.tensor);
  if (slots.is_pinned(slot) || (!readers.empty() && slots.is_overwritten_before(slot, *readers.rbegin()))) return false;
  return producer.stores.size() == 1 && slots.program().tensors[stored.tensor].role == ir::Role::temporary &&
         std::ranges::all_of(stored.subscripts, is_plain) &&
         std::ranges::none_of(producer.reductions, spans_stored_axis);
}

std::optional<Group> repeatable(Group producer) {
  if (drops_zeros(producer)) return {};
  if (!has_rounding_reduction(producer)) return producer;
  const ir::Reduce reduction = producer.reductions.front();
  const auto is_static = [&](ir::AxisId axis) { return producer.axes[axis].extent.is_static(); };
  const double terms = positions(producer.axes, reduction.axes);
  if (producer.reductions.size() > 1 || is_marked(reduction.body) || terms > max_written_terms ||
      !std::ranges::all_of(reduction.axes, is_static)) {
    return {};
  }

  std::vector<ir::Subscript> images(producer.axes.size());
  for (ir::AxisId axis = 0; axis < images.size(); ++axis) images[axis].terms.push_back({axis});
  Scalar total;
  for (std::int64_t number = 0; number < static_cast<std::int64_t>(terms); ++number) {
    std::int64_t rest = number;
    for (const ir::AxisId axis : reduction.axes) {
      images[axis] = {.constant = rest % producer.axes[axis].extent.value};
      rest /= producer.axes[axis].extent.value;
    }
    Scalar term = substitute(reduction.body, [&](const Scalar& leaf) -> Scalar {
      const auto load = load_of(leaf);
      if (!load) return {leaf.type, ir::Position{compose(std::get<ir::Position>(leaf.node).subscript, images)}};
      producer.loads.push_back(compose(producer.loads[*load], images));
      return with_load(leaf, producer.loads.size() - 1);
    });
    total = number == 0 ? std::move(term) : ir::call(reduction.combiner, {std::move(total), std::move(term)});
  }
  total = fenced(std::move(total));
  producer.reductions.clear();
  replace_leaves(producer, 0,
                 [&](const Scalar& leaf) { return std::holds_alternative<ir::Reduced>(leaf.node) ? total : leaf; });
  return finished(producer);
}

std::optional<Group> inline_into(const Group& producer, const Group& reader, Sharing sharing) {
  const ir::TensorId tensor = producer.stores.front().element.tensor;
  if (has_rounding_reduction(producer) && std::ranges::count(reader.loads, tensor, &ir::Load::tensor) > 1) {
    const std::optional<Group> written_out = repeatable(producer);
    return written_out ? inline_into(*written_out, reader, sharing) : std::nullopt;
  }
  const double nodes_each = count_tree_nodes(producer);
  double added_nodes = 0;
  bool is_possible = true;
  Group draft = reader;
  std::vector<std::optional<Scalar>> values(reader.loads.size());
  replace_leaves(draft, 0, [&](const Scalar& leaf) {
    const auto load = load_of(leaf);
    if (!load || reader.loads[*load].tensor != tensor) return leaf;
    // Stopping early keeps the draft small, too.
    added_nodes += nodes_each * static_cast<double>(ir::count_nodes(leaf));
    const bool is_guarded = std::holds_alternative<ir::GuardedLoad>(leaf.node);
    is_possible = is_possible && added_nodes <= max_tree_nodes && (!is_guarded || can_guard(producer, reader, leaf));
    if (!is_possible) return leaf;
    if (is_guarded) return guarded_load_from(draft, producer, leaf);
    if (!values[*load]) {
      const Images images = match_axes(draft, producer, images_at(producer, reader.loads[*load]), sharing);
      values[*load] = embed(draft, producer, images).front().value;
    }
    return *values[*load];
  });
  return is_possible ? finished(draft) : std::nullopt;
}

bool absorb(Group& draft, const Group& guest, const Images& images) {
  const std::size_t first_reduction = draft.reductions.size();
  const std::vector<Group::Store> earlier = std::exchange(draft.stores, embed(draft, guest, images));
  double added_nodes = 0;
  bool is_possible = true;
  replace_leaves(draft, first_reduction, [&](const Scalar& leaf) {
    const auto load = load_of(leaf);
    const auto is_read = [&](const Group::Store& store) { return store.element.tensor == draft.loads[*load].tensor; };
    if (!load || std::ranges::none_of(earlier, is_read)) return leaf;
    const auto store = std::ranges::find(earlier, draft.loads[*load], &Group::Store::element);
    is_possible = is_possible && store != earlier.end() && std::holds_alternative<ir::Loaded>(leaf.node);
    if (is_possible) added_nodes += static_cast<double>(ir::count_nodes(store->value));
    is_possible = is_possible && added_nodes <= max_tree_nodes;
    return is_possible ? store->value : leaf;
  });
  draft.stores.insert(draft.stores.begin(), earlier.begin(), earlier.end());
  return is_possible;
}

std::optional<Group> finished(const Group& draft) {
  Group group = compact(draft);
  if (drops_zeros(group) && group.reductions.size() > (ir::has_traversal(group.reductions) ? 2 : 1)) {
    return std::nullopt;
  }
  std::set<ir::TensorId> tensors;
  for (const ir::Load& access : accesses_of(group)) tensors.insert(access.tensor);
  if (tensors.size() > max_tensors || count_tree_nodes(group) > max_tree_nodes ||
      dag_of(group).nodes.size() > max_nodes || !has_countable_positions(group)) {
    return std::nullopt;
  }
  return group;
}

std::optional<Group> merge(const Group& first, const Group& second,
                           const std::function<bool(ir::TensorId)>& is_needed) {
  Group draft = first;
  if (!absorb(draft, second, match_axes(first, second, Images(second.axes.size()), Sharing::any))) return std::nullopt;
  std::erase_if(draft.stores, [&](const Group::Store& store) {
    return writes(first, store.element.tensor) && !is_needed(store.element.tensor);
  });
  return finished(draft);
}

}  // namespace ricci::fusion
