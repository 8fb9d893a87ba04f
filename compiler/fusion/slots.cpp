#include "compiler/fusion/slots.hpp"

#include <algorithm>
#include <queue>
#include <utility>

#include "compiler/fusion/price.hpp"

namespace ricci::fusion {

Slots::Slots(const ir::Program& program, const order::Budget& budget)
    : program_(program),
      budget_(budget),
      groups_(program.definitions.size()),
      quotes_(groups_.size()),
      writers_(program.tensors.size()),
      readers_(program.tensors.size()),
      updaters_(program.tensors.size()) {
  for (std::size_t slot = 0; slot < size(); ++slot) {
    put(slot, compact(group_of(program, slot)));
    if (const std::optional<ir::TensorId> base = program.definitions[slot].base) updaters_[*base] = slot;
  }
}

bool Slots::is_pinned(std::size_t slot) const { return program_.definitions[slot].base || updaters_[result_of(slot)]; }

bool Slots::is_overwritten_before(std::size_t slot, std::size_t later) const {
  return std::ranges::any_of(groups_[slot]->loads, [&](const ir::Load& load) {
    return updaters_[load.tensor] > slot && updaters_[load.tensor] < later;
  });
}

bool Slots::is_too_large(ir::TensorId tensor) const {
  return dense_bytes(program_.tensors[tensor]) > budget_.temporary_bytes;
}

void Slots::put(std::size_t slot, ir::Group group, std::optional<double> quote) {
  for (const ir::Load& load : group.loads) readers_[load.tensor].insert(slot);
  for (const ir::Group::Store& store : group.stores) writers_[store.element.tensor] = slot;
  groups_[slot] = std::move(group);
  quotes_[slot] = quote;
}

void Slots::clear(std::size_t slot) {
  for (const ir::Load& load : groups_[slot]->loads) readers_[load.tensor].erase(slot);
  for (const ir::Group::Store& store : groups_[slot]->stores) writers_[store.element.tensor].reset();
  groups_[slot].reset();
  quotes_[slot].reset();
}

bool Slots::has_quote() const {
  return std::ranges::any_of(quotes_, [](const std::optional<double>& quote) { return quote.has_value(); });
}

double Slots::seconds(std::size_t slot, const compiler::CostModel& costs) const {
  return quotes_[slot] ? *quotes_[slot] : price(program_, *groups_[slot], costs);
}

std::vector<std::size_t> Slots::from_outputs() const {
  std::vector<std::size_t> waiting(size());
  std::priority_queue<std::pair<std::int64_t, std::size_t>> ready;
  const auto offer = [&](std::size_t slot) {
    if (waiting[slot] == 0) ready.emplace(dense_bytes(program_.tensors[result_of(slot)]), slot);
  };
  for (std::size_t slot = size(); slot-- > 0;) {
    if (!groups_[slot]) continue;
    offer(slot);
    for (const ir::Load& load : groups_[slot]->loads) {
      if (const auto writer = writers_[load.tensor]) ++waiting[*writer];
    }
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const ir::Load& load : groups_[order.back()]->loads) {
      if (const auto writer = writers_[load.tensor]) {
        --waiting[*writer];
        offer(*writer);
      }
    }
  }
  return order;
}

std::vector<ir::Group> Slots::groups() && {
  std::vector<ir::Group> groups;
  for (std::optional<ir::Group>& group : groups_) {
    if (group) groups.push_back(std::move(*group));
  }
  return groups;
}

}  // namespace ricci::fusion
