#include "compiler/analysis/traversed.hpp"

#include <algorithm>

namespace ricci::ir {
namespace {

bool reads_any(const Dag& dag, std::span<const NodeId> roots, const std::vector<std::size_t>& reductions) {
  return std::ranges::any_of(needed_by(dag, roots), [&](NodeId id) {
    const auto* total = std::get_if<Dag::Total>(&dag.nodes[id].operation);
    return total != nullptr && std::ranges::count(reductions, total->reduction) > 0;
  });
}

}  // namespace

bool has_traversal(std::span<const Reduce> reductions) {
  return std::ranges::any_of(reductions, is_marked, &Reduce::body);
}

std::optional<Traversed> find_traversed(const Dag& dag, std::span<const Reduce> reductions,
                                        std::span<const Extent> extents, const AxisSet& stored) {
  std::vector<std::size_t> marked;
  for (const auto& [reduction, node] : dag.totals) {
    if (is_marked(reductions[reduction].body)) marked.push_back(reduction);
  }
  if (marked.empty()) return std::nullopt;
  const auto marker_of = [&](std::size_t reduction) -> auto& {
    return dag.nodes[dag.total(reduction).arguments.front()];
  };
  const NodeId condition = marker_of(marked.front()).arguments.front();
  const Reduce& first = reductions[marked.front()];
  Traversed found{traversal_of(first.body).value(), marked, first.axes.front()};
  found.lines = apart_from(dag.nodes[condition].varies, {found.terms});

  const bool is_segment = found.kind == Traversal::Kind::segment;
  if (is_segment) found.bounds.assign(dag.nodes[condition].arguments.begin() + 1, dag.nodes[condition].arguments.end());
  const auto is_alike = [&](std::size_t reduction) {
    const Dag::Node& term = dag.nodes[marker_of(reduction).arguments.back()];
    return marker_of(reduction).arguments.front() == condition && reductions[reduction].axes == first.axes &&
           (is_segment || !meet(term.varies, found.lines)) && (marked.size() == 1 || !is_call(term, Function::decayed));
  };
  const auto is_apart = [&](const auto& total) {
    return !reads_any(dag, dag.nodes[total.second].arguments, marked) &&
           (std::ranges::count(marked, total.first) > 0 ||
            !meet(set_of(reductions[total.first].axes), united(found.lines, {found.terms})));
  };
  if (!std::ranges::all_of(marked, is_alike) || !std::ranges::all_of(dag.totals, is_apart) ||
      stored.contains(found.terms) || !std::ranges::includes(stored, found.lines) || (!is_segment && !found.results)) {
    return std::nullopt;
  }
  if (found.kind == Traversal::Kind::scan && extents[*found.results] != extents[found.terms]) return std::nullopt;
  if (found.kind == Traversal::Kind::sort &&
      (stored.size() > 1 || dag.stored != std::vector{dag.totals.at(marked.front())})) {
    return std::nullopt;
  }
  return found;
}

std::optional<Traversed> find_traversed(const Dag& dag, const Kernel& kernel) {
  return find_traversed(dag, kernel.reductions, kernel.axes, set_of(parallel_axes(kernel)));
}

}  // namespace ricci::ir
