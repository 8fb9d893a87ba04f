#include "compiler/passes/fuse.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <queue>
#include <set>
#include <utility>

#include "compiler/fusion/combine.hpp"
#include "compiler/fusion/price.hpp"
#include "compiler/passes/lower_to_kernels.hpp"

namespace ricci::compiler {
namespace {

constexpr double max_slowdown_for_memory = 8;

/// To price a chain is a search for its tiles, so a large network gets only this many tries.
constexpr int max_chains_priced = 64;

/// The groups of a program while they are being joined. Each has a slot, and they run in the order of their slots.
class Fuser {
 public:
  Fuser(const ir::Program& program, const order::Budget& budget)
      : program_(program),
        budget_(budget),
        slots_(program.definitions.size()),
        chain_seconds_(slots_.size(), INFINITY),
        writers_(program.tensors.size()),
        readers_(program.tensors.size()) {
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) put(slot, compact(group_of(program, slot)));
  }

  void inline_producers(const CostModelFor& costs) {
    for (const std::size_t slot : from_outputs()) {
      if (fusion::can_inline(program_, *slots_[slot])) inline_if_faster(slot, costs);
    }
  }

  /// Lets readers take in the sums that they alone read, where the back end can keep those on chip.
  void chain_producers(const CostModelFor& costs) {
    for (const std::size_t slot : from_outputs()) {
      if (chains_priced_ < max_chains_priced && fusion::can_inline(program_, *slots_[slot]))
        chain_if_faster(slot, costs);
    }
  }

  bool has_chain() const {
    return std::ranges::any_of(chain_seconds_, [](double seconds) { return std::isfinite(seconds); });
  }

  /// Infinite if one group hands another a temporary that is past the budget.
  double total_seconds(const CostModelFor& costs) const {
    double total = 0;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      if (!slots_[slot]) continue;
      const ir::TensorId tensor = slots_[slot]->stores.front().element.tensor;
      total += is_too_large(tensor) && !readers_[tensor].empty() ? INFINITY : seconds(slot, costs);
    }
    return total;
  }

  /// Joins groups that touch the same tensor, so that it passes through memory once. Only neighbours among a tensor's
  /// users are tried, which keeps the work linear.
  void merge_users(const CostModelFor& costs) {
    for (ir::TensorId tensor = 0; tensor < program_.tensors.size(); ++tensor) {
      if (program_.tensors[tensor].role == ir::Role::scalar) continue;
      std::optional<std::size_t> previous = writers_[tensor];
      for (const std::size_t reader : std::set(readers_[tensor])) {
        previous = previous ? merge_if_faster(*previous, reader, costs).value_or(reader) : reader;
      }
    }
  }

  std::vector<ir::Group> groups() && {
    std::vector<ir::Group> groups;
    for (std::optional<ir::Group>& group : slots_) {
      if (group) groups.push_back(std::move(*group));
    }
    return groups;
  }

 private:
  void put(std::size_t slot, ir::Group group) {
    for (const ir::Load& load : group.loads) readers_[load.tensor].insert(slot);
    for (const ir::Group::Store& store : group.stores) writers_[store.element.tensor] = slot;
    slots_[slot] = std::move(group);
  }

  void clear(std::size_t slot) {
    for (const ir::Load& load : slots_[slot]->loads) readers_[load.tensor].erase(slot);
    for (const ir::Group::Store& store : slots_[slot]->stores) writers_[store.element.tensor].reset();
    slots_[slot].reset();
    chain_seconds_[slot] = INFINITY;
  }

  double seconds(const ir::Group& group, const CostModelFor& costs) const {
    return fusion::price(program_, group, costs);
  }

  double seconds(std::size_t slot, const CostModelFor& costs) const {
    return std::isfinite(chain_seconds_[slot]) ? chain_seconds_[slot] : seconds(*slots_[slot], costs);
  }

  bool is_too_large(ir::TensorId tensor) const {
    return dense_bytes(program_.tensors[tensor]) > budget_.temporary_bytes;
  }

  /// The slots, each after those that read it, so that a producer meets readers that have already taken in all that
  /// lies between it and an output. Large results go first: a reader may have room for only one producer's stage.
  std::vector<std::size_t> from_outputs() const {
    std::vector<std::size_t> waiting(slots_.size());
    std::priority_queue<std::pair<std::int64_t, std::size_t>> ready;
    const auto offer = [&](std::size_t slot) {
      if (waiting[slot] == 0) {
        ready.emplace(dense_bytes(program_.tensors[slots_[slot]->stores.front().element.tensor]), slot);
      }
    };
    for (std::size_t slot = slots_.size(); slot-- > 0;) {
      if (!slots_[slot]) continue;
      offer(slot);
      for (const ir::Load& load : slots_[slot]->loads) {
        if (const auto writer = writers_[load.tensor]) ++waiting[*writer];
      }
    }
    std::vector<std::size_t> order;
    while (!ready.empty()) {
      order.push_back(ready.top().second);
      ready.pop();
      for (const ir::Load& load : slots_[order.back()]->loads) {
        if (const auto writer = writers_[load.tensor]) {
          --waiting[*writer];
          offer(*writer);
        }
      }
    }
    return order;
  }

  struct Priced {
    ir::Group group{};
    double seconds = INFINITY;
  };

  /// The first way to inline that takes less than `target`, or else the fastest. Earlier ways leave room for more.
  Priced choose_inlining(const ir::Group& producer, const ir::Group& reader, double target,
                         const CostModelFor& costs) const {
    Priced best;
    for (ir::Group& candidate : fusion::inlinings(producer, reader)) {
      const double price = seconds(candidate, costs);
      if (price < best.seconds) best = {std::move(candidate), price};
      if (price < target) break;
    }
    return best;
  }

  /// A producer goes into all its readers or into none, since only then is its result never stored.
  void inline_if_faster(std::size_t slot, const CostModelFor& costs) {
    const ir::Group& producer = *slots_[slot];
    const ir::TensorId tensor = producer.stores.front().element.tensor;
    double before = seconds(slot, costs);
    double after = 0;
    std::vector<std::pair<std::size_t, ir::Group>> fused;
    for (const std::size_t reader : readers_[tensor]) {
      before += seconds(reader, costs);
      Priced inlined = choose_inlining(producer, *slots_[reader], before - after, costs);
      if (std::isinf(inlined.seconds)) return;
      after += inlined.seconds;
      fused.emplace_back(reader, std::move(inlined.group));
    }
    if (after >= before * (is_too_large(tensor) ? max_slowdown_for_memory : 1)) return;
    clear(slot);
    for (auto& [reader, group] : fused) {
      clear(reader);
      put(reader, std::move(group));
    }
  }

  /// The back end's prediction for a chain counts all that slows it, and the price of separate kernels nothing. So a
  /// chain that is taken is a clear gain.
  void chain_if_faster(std::size_t slot, const CostModelFor& costs) {
    const ir::TensorId tensor = slots_[slot]->stores.front().element.tensor;
    const CostModel model = costs(program_.tensors[tensor].type);
    const bool must_go = budget_.excess == order::Excess::chain && is_too_large(tensor);
    const double saved_seconds =
        2 * static_cast<double>(dense_bytes(program_.tensors[tensor])) / model.bytes_per_second;
    if (!model.chain_seconds || readers_[tensor].size() != 1) return;
    if (!must_go && saved_seconds < model.launch_seconds / 2) return;

    const std::size_t reader = *readers_[tensor].begin();
    std::optional<ir::Group> chain = fusion::inline_on_new_axes(*slots_[slot], *slots_[reader]);
    if (!chain) return;
    const double target = (seconds(slot, costs) + seconds(reader, costs)) * (must_go ? max_slowdown_for_memory : 1);
    const ir::Kernel kernel = draft_kernel(program_, *chain);
    // Not even multiply-adds alone would be fast enough.
    if (flops(kernel) / (2 * model.operations_per_second) >= target) return;
    ++chains_priced_;
    const double predicted = model.chain_seconds(kernel);
    if (predicted >= target) return;
    clear(slot);
    clear(reader);
    put(reader, std::move(*chain));
    chain_seconds_[reader] = predicted;
  }

  /// The slot in which two groups can run together: one of their own, if nothing between them stands in the way.
  std::optional<std::size_t> common_slot(std::size_t first, std::size_t second) const {
    const auto is_ready = [&](const ir::Load& load) { return writers_[load.tensor].value_or(0) <= first; };
    const auto can_wait = [&](const ir::Group::Store& store) {
      const std::set<std::size_t>& readers = readers_[store.element.tensor];
      return readers.empty() || *readers.begin() >= second;
    };
    if (std::ranges::all_of(slots_[second]->loads, is_ready)) return first;
    if (std::ranges::all_of(slots_[first]->stores, can_wait)) return second;
    return std::nullopt;
  }

  /// Returns the slot of the merged group.
  std::optional<std::size_t> merge_if_faster(std::size_t first, std::size_t second, const CostModelFor& costs) {
    const std::optional<std::size_t> slot = common_slot(first, second);
    if (!slot) return std::nullopt;
    const auto is_needed = [&](ir::TensorId tensor) {
      return program_.tensors[tensor].role == ir::Role::output || readers_[tensor] != std::set{second};
    };
    std::optional<ir::Group> merged = fusion::merge(*slots_[first], *slots_[second], is_needed);
    if (!merged || seconds(*merged, costs) >= seconds(first, costs) + seconds(second, costs)) {
      return std::nullopt;
    }
    clear(first);
    clear(second);
    put(*slot, std::move(*merged));
    return slot;
  }

  const ir::Program& program_;
  order::Budget budget_;
  std::vector<std::optional<ir::Group>> slots_;
  std::vector<double> chain_seconds_;  ///< For each slot; infinite unless it holds a chain.
  int chains_priced_ = 0;
  std::vector<std::optional<std::size_t>> writers_;
  std::vector<std::set<std::size_t>> readers_;
};

}  // namespace

ir::GroupedProgram fuse(ir::Program program, const CostModelFor& costs, const order::Budget& budget) {
  Fuser fuser(program, budget);
  // Work between two products is free as the epilogue of the first. So only what is left is offered for packing.
  fuser.inline_producers([&](DType type) {
    CostModel model = costs(type);
    model.packs_factors = false;
    return model;
  });
  fuser.chain_producers(costs);
  fuser.inline_producers(costs);
  fuser.merge_users(costs);
  std::vector<ir::Group> groups = std::move(fuser).groups();
  return {std::move(program), std::move(groups)};
}

ir::GroupedProgram fuse_chains(ir::Program program, const CostModelFor& costs, const order::Budget& budget) {
  Fuser fuser(program, budget);
  fuser.chain_producers(costs);
  std::vector<ir::Group> groups = std::move(fuser).groups();
  return {std::move(program), std::move(groups)};
}

double seconds_with_chains(const ir::Program& program, const CostModelFor& costs, const order::Budget& budget) {
  Fuser fuser(program, budget);
  fuser.chain_producers(costs);
  return fuser.has_chain() ? fuser.total_seconds(costs) : INFINITY;
}

}  // namespace ricci::compiler
