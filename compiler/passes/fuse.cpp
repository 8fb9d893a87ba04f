#include "compiler/passes/fuse.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <queue>
#include <set>
#include <utility>

#include "compiler/fusion/combine.hpp"
#include "compiler/fusion/price.hpp"
#include "compiler/fusion/rounding.hpp"
#include "compiler/passes/lower_to_kernels.hpp"

namespace ricci::compiler {
namespace {

constexpr double max_slowdown_for_memory = 8;

/// To price a chain is a search for its tiles, so a large network gets only this many tries.
constexpr int max_chains_priced = 64;

/// From the first product of a relay to its result. This keeps the search linear in the program's length.
constexpr std::size_t max_relay_members = 12;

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

  /// Joins products of 16-bit floats with all that follows from them, where the back end can keep them on chip.
  void relay_products(const CostModelFor& costs) {
    const auto is_narrow = [&](const ir::Load& load) {
      const DType type = program_.tensors[load.tensor].type;
      return type == DType::bf16 || type == DType::f16;
    };
    for (std::size_t slot = 0; slot < slots_.size() && costs(DType::f32).relay_seconds; ++slot) {
      if (slots_[slot] && slots_[slot]->stages.size() == 1 && std::ranges::all_of(slots_[slot]->loads, is_narrow)) {
        relay_if_faster(slot, costs);
      }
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
    for (const fusion::Sharing sharing : {fusion::Sharing::shared, fusion::Sharing::own}) {
      std::optional<ir::Group> candidate = fusion::inline_into(producer, reader, sharing);
      const double price = candidate ? seconds(*candidate, costs) : INFINITY;
      if (candidate && price < best.seconds) best = {std::move(*candidate), price};
      if (price < target || producer.stages.empty()) break;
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
    // A chain cannot cut an axis that an earlier stage runs over.
    std::optional<ir::Group> chain = fusion::inline_into(*slots_[slot], *slots_[reader], fusion::Sharing::own);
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

  /// One group that does the work of all the members, of which only the last is read from outside.
  std::optional<ir::Group> join_relay(const std::vector<std::size_t>& members) const {
    std::optional<ir::Group> group = slots_[members.back()];
    for (std::size_t i = members.size() - 1; group && i-- > 0;) {
      // The reductions between the products share the axes of the second, but the first has its own.
      group = fusion::inline_into(*slots_[members[i]], *group, i > 0 ? fusion::Sharing::shared : fusion::Sharing::own);
    }
    for (std::size_t stage = 0; group && program_.is_all_bf16 && stage < group->stages.size(); ++stage) {
      fusion::round_if_large(*group, stage);
    }
    return group;
  }

  /// No single step towards a relay is a gain, so each set of groups that follows from the product, and that ends in
  /// one result, is priced as a whole. It must beat the first product and the slowest other member alone, as if the
  /// rest could be fused for nothing.
  void relay_if_faster(std::size_t first, const CostModelFor& costs) {
    const auto result_of = [&](std::size_t slot) { return slots_[slot]->stores.front().element.tensor; };
    const double allowance = is_too_large(result_of(first)) ? max_slowdown_for_memory : 1;
    std::vector<std::size_t> members = {first};
    std::set<std::size_t> waiting;
    double slowest = 0;
    Priced best;
    std::size_t best_size = 0;
    while (members.size() < max_relay_members && fusion::can_inline(program_, *slots_[members.back()])) {
      waiting.merge(std::set(readers_[result_of(members.back())]));
      if (waiting.empty()) break;
      members.push_back(waiting.extract(waiting.begin()).value());
      slowest = std::max(slowest, seconds(members.back(), costs));
      std::optional<ir::Group> group = waiting.empty() ? join_relay(members) : std::nullopt;
      if (!group || group->stages.size() < 2) continue;
      const double predicted = costs(DType::f32).relay_seconds(draft_kernel(program_, *group));
      if (predicted >= (seconds(first, costs) + slowest) * allowance) continue;
      best = {std::move(*group), predicted};
      best_size = members.size();
    }
    if (best_size == 0) return;
    members.resize(best_size);
    for (const std::size_t member : members) clear(member);
    put(members.back(), std::move(best.group));
    chain_seconds_[members.back()] = best.seconds;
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
  std::vector<double> chain_seconds_;  ///< For each slot; infinite unless it holds a chain or a relay.
  int chains_priced_ = 0;
  std::vector<std::optional<std::size_t>> writers_;
  std::vector<std::set<std::size_t>> readers_;
};

}  // namespace

ir::GroupedProgram fuse(ir::Program program, const CostModelFor& costs, const order::Budget& budget) {
  Fuser fuser(program, budget);
  fuser.relay_products(costs);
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
  fuser.relay_products(costs);
  fuser.chain_producers(costs);
  std::vector<ir::Group> groups = std::move(fuser).groups();
  return {std::move(program), std::move(groups)};
}

double seconds_with_chains(const ir::Program& program, const CostModelFor& costs, const order::Budget& budget) {
  Fuser fuser(program, budget);
  fuser.relay_products(costs);
  fuser.chain_producers(costs);
  return fuser.has_chain() ? fuser.total_seconds(costs) : INFINITY;
}

}  // namespace ricci::compiler
