#include "compiler/blocks/tree.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/support/fail.hpp"
#include "compiler/support/interrupt.hpp"
#include "ricci/block_structure.hpp"

namespace ricci::blocks {
namespace {

using Shared = std::shared_ptr<const Node>;

/// A rotation must save more than the error of a price.
constexpr double least_gain = 1.1;

std::size_t uses_in(const Node& node, Label label) {
  const std::size_t position = std::ranges::find(node.pattern.labels, label) - node.pattern.labels.begin();
  return position < node.uses.size() ? node.uses[position] : 0;
}

class Grower {
 public:
  Grower(std::span<const Pattern> operands, const Labels& output, const Legs& legs, const Machine& machine)
      : legs_(legs), machine_(machine), uses_(legs.size()) {
    for (const Label label : output) ++uses_[label];
    for (const Pattern& operand : operands) {
      for (const Label label : operand.labels) ++uses_[label];
    }
  }

  Shared leaf(std::size_t operand, const Pattern& pattern) const {
    Shared whole =
        std::make_shared<Node>(Node{{}, operand, {}, pattern, std::vector<std::size_t>(pattern.labels.size(), 1)});
    Labels kept = pattern.labels;
    std::erase_if(kept, [&](Label label) { return uses_[label] == 1; });
    if (kept == pattern.labels) return whole;
    return std::make_shared<Node>(
        Node{{whole}, 0, {}, project(pattern, kept), std::vector<std::size_t>(kept.size(), 1)});
  }

  /// As yet with no pattern. Its time is infinite if it is past a limit.
  Node price(const Shared& first, const Shared& second) const {
    check_interrupt();
    Labels summed = among(first->pattern.labels, second->pattern.labels);
    std::erase_if(summed, [&](Label label) { return uses_in(*first, label) + uses_in(*second, label) < uses_[label]; });
    Node node{.children = {first, second}, .join = join({&first->pattern, &second->pattern}, summed, legs_)};
    node.seconds = node.join ? choose_way(*node.join, Copies{}, machine_).seconds : INFINITY;
    return node;
  }

  static Shared finish(Node node) {
    if (!node.join) {
      fail(ErrorKind::limit,
           "a step of this einsum is past the limit of {} blocks, {} products of blocks, or 2^48 elements", max_blocks,
           max_block_products);
    }
    const Node& first = *node.children[0];
    const Node& second = *node.children[1];
    node.pattern = result_of(*node.join, {&first.pattern, &second.pattern});
    for (const Label label : node.pattern.labels) node.uses.push_back(uses_in(first, label) + uses_in(second, label));
    return std::make_shared<Node>(std::move(node));
  }

  /// Its children have been improved already.
  Node improved(Node node) const {
    while (std::optional<Node> rotated = best_rotation(node)) node = std::move(*rotated);
    return node;
  }

  /// The product of all the nodes, by the cheapest pair each time. Outer products come last.
  Shared greedy(std::vector<Shared> nodes) const {
    std::erase(nodes, nullptr);
    while (nodes.size() > 1) {
      const std::optional<Pair> linked = cheapest_pair(nodes, true);
      const auto [first, second] = linked ? *linked : cheapest_pair(nodes, false).value_or(Pair{0, 1});
      nodes[first] = finish(improved(price(nodes[first], nodes[second])));
      nodes.erase(nodes.begin() + static_cast<std::ptrdiff_t>(second));
    }
    return nodes.front();
  }

 private:
  using Pair = std::array<std::size_t, 2>;

  /// Among those within the limits that share a label, or else among those that share none.
  std::optional<Pair> cheapest_pair(const std::vector<Shared>& nodes, bool is_linked) const {
    std::optional<Pair> best;
    double least = INFINITY;
    for (std::size_t second = 1; second < nodes.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        if (among(nodes[first]->pattern.labels, nodes[second]->pattern.labels).empty() == is_linked) continue;
        if (const double seconds = price(nodes[first], nodes[second]).seconds; seconds < least) {
          least = seconds;
          best = {first, second};
        }
      }
    }
    return best;
  }

  std::optional<Node> best_rotation(const Node& node) const {
    std::optional<Node> best;
    double best_share = 1 / least_gain;
    for (const std::size_t side : {0, 1}) {
      const Node& inner = *node.children[side];
      if (!inner.join) continue;
      const double before = inner.seconds + node.seconds;
      for (const std::size_t stays : {0, 1}) {
        Node lower = price(inner.children[stays], node.children[1 - side]);
        if (!lower.join ||
            lower.seconds + machine_.seconds_to_move(lower.join->result_elements) >= best_share * before) {
          continue;
        }
        const double first_seconds = lower.seconds;
        Node upper = price(finish(std::move(lower)), inner.children[1 - stays]);
        if (first_seconds + upper.seconds >= best_share * before) continue;
        best_share = std::isinf(before) ? best_share : (first_seconds + upper.seconds) / before;
        best = std::move(upper);
      }
    }
    return best;
  }

  const Legs& legs_;
  const Machine& machine_;
  std::vector<std::size_t> uses_;  ///< For each label, the operands that have it, and the output.
};

}  // namespace

std::shared_ptr<const Node> grow_tree(std::span<const Pattern> operands, const Labels& output, const order::Tree& steps,
                                      bool improves, const Legs& legs, const Machine& machine) {
  const Grower grower(operands, output, legs, machine);
  std::vector<Shared> nodes;
  for (const Pattern& operand : operands) nodes.push_back(grower.leaf(nodes.size(), operand));
  for (const std::vector<std::size_t>& step : steps) {
    Shared product = std::move(nodes[step.front()]);
    for (const std::size_t next : std::span(step).subspan(1)) {
      Node node = grower.price(product, nodes[next]);
      if (improves) node = grower.improved(std::move(node));
      if (improves && !node.join) {
        nodes.push_back(std::move(product));
        return grower.greedy(std::move(nodes));
      }
      nodes[next] = nullptr;
      product = Grower::finish(std::move(node));
    }
    nodes.push_back(std::move(product));
  }
  return nodes.back();
}

}  // namespace ricci::blocks
