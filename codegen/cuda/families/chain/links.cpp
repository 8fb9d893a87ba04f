#include "codegen/cuda/families/chain/links.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include "compiler/analysis/contraction.hpp"

namespace ricci::cuda::chain {
namespace {

/// Each link is unrolled code of its own, so these bound the time to compile.
constexpr std::size_t most_links = 8;
constexpr std::size_t most_factors = 6;

bool depends_on_point(const ir::Reduce& reduction) {
  bool depends = false;
  for_each_node(reduction.body, [&](const ir::Scalar& node) {
    depends = depends || std::holds_alternative<ir::Position>(node.node) ||
              std::holds_alternative<ir::GuardedLoad>(node.node);
  });
  return depends;
}

class Linker {
 public:
  explicit Linker(const Nest& nest) : nest_(nest), chain_{.nest = &nest} {}

  /// The shared tile of a value, which gets a link, after those that it needs, unless it has one.
  std::size_t shared_tile_of(const ir::Scalar& value) {
    const auto known = std::ranges::find(chain_.shared_tiles, value, &SharedTile::value);
    if (known != chain_.shared_tiles.end()) return static_cast<std::size_t>(known - chain_.shared_tiles.begin());

    Link link{.term = value};
    if (const auto* reduced = std::get_if<ir::Reduced>(&value.node)) {
      const ir::Reduce& reduction = nest_.kernel().reductions[reduced->reduction];
      link = {.term = reduction.body, .reduction = reduced->reduction, .summed = reduction.axes};
      link.operations.add_step(reduction);
    }
    std::vector<Given> givens;
    for (const ir::Scalar& factor : factors_in(link.term)) {
      link.factors.push_back(std::holds_alternative<ir::Loaded>(factor.node) ? add_input(factor)
                                                                             : shared_tile_of(factor));
      givens.push_back({factor, fmt::format("x{}", givens.size())});
    }
    const Operations own = make_listing(nest_.kernel(), std::span(&link.term, 1), givens).operations;
    link.operations.plain += own.plain;
    link.operations.f64 += own.f64;

    const std::size_t number = chain_.links.size();
    for (const std::size_t factor : link.factors) chain_.shared_tiles[factor].last_reader = number;
    link.result = chain_.shared_tiles.size();
    const Axes axes = ordered_as(nest_.output(), varying_axes(nest_.kernel(), value));
    chain_.shared_tiles.push_back({.value = value, .axes = axes, .writer = number, .last_reader = number});
    return chain_.links.emplace_back(std::move(link)).result;
  }

  Chain take() && { return std::move(chain_); }

 private:
  std::size_t add_input(const ir::Scalar& value) {
    const Operand& operand = nest_.loads[std::get<ir::Loaded>(value.node).load];
    chain_.shared_tiles.push_back({.value = value, .axes = operand.order, .input = &operand});
    return chain_.shared_tiles.size() - 1;
  }

  /// What a term reads from shared tiles: its loads, the results of reductions, and the largest parts that take work
  /// and vary along fewer axes.
  std::vector<ir::Scalar> factors_in(const ir::Scalar& term) const {
    const ir::Kernel& kernel = nest_.kernel();
    ir::DagBuilder builder(kernel);
    const ir::NodeId root = builder.add(term);
    const ir::Dag& dag = builder.dag();
    const auto needs_no_tile = [&](ir::NodeId id) {
      const ir::Dag::Node& node = dag.nodes[id];
      if (std::holds_alternative<ir::Dag::Total>(node.operation)) return false;
      if (const auto load = load_of(node)) {
        return kernel.buffers[kernel.loads[*load].buffer].kind == ir::Buffer::Kind::value;
      }
      return node.varies.empty() || flops(to_scalar(dag, id)) == 0;
    };
    std::vector<ir::Scalar> factors;
    for (const ir::NodeId id : take_apart(dag, {&root, 1}, dag.nodes[root].varies, needs_no_tile).factors) {
      factors.push_back(to_scalar(dag, id));
    }
    return factors;
  }

  const Nest& nest_;
  Chain chain_;
};

}  // namespace

std::variant<Chain, std::string> as_chain(const Nest& nest) {
  const ir::Kernel& kernel = nest.kernel();
  if (nest.outputs.size() != 1 || nest.sums.size() != 1 || reductions_in(nest.epilogue.values) != nest.sums ||
      !std::ranges::is_permutation(varying_axes(kernel, result_of(kernel, nest.sums.front())), nest.parallel)) {
    return "it needs one output, which is a function of one sum on the same axes";
  }
  if (std::ranges::any_of(kernel.reductions, depends_on_point)) return "a sum uses an index value, padding or a gather";

  Linker linker(nest);
  linker.shared_tile_of(result_of(kernel, nest.sums.front()));
  Chain chain = std::move(linker).take();
  const auto is_wide = [](const Link& link) { return link.factors.size() > most_factors; };
  if (chain.links.size() < 2) return "its sum reads nothing that is worked out first";
  if (chain.links.size() > most_links || std::ranges::any_of(chain.links, is_wide)) {
    return fmt::format("it takes up to {} links, of up to {} factors each", most_links, most_factors);
  }

  Axes whole;
  for (const Link& link : std::span(chain.links).first(chain.links.size() - 1)) whole = joined(whole, link.summed);
  // Blocks that read the same part of the largest input then run at the same time, and find it in the L2 cache.
  const Axes tiled = without(nest.parallel, whole);
  chain.tiled = joined(without(tiled, largest_input(nest).order), among(tiled, largest_input(nest).order));
  chain.stepped = without(nest.summed, whole);
  return chain;
}

}  // namespace ricci::cuda::chain
