#include "tests/emulator/copies.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "tests/emulator/fault.hpp"

namespace ricci::emulator {
namespace {

constexpr int max_barrier_count = (1 << 20) - 1;

// What an initialised barrier's word holds, so that a stray write to it shows.
constexpr std::uint64_t barrier_mark = 0xfffbadd0'fffbadd1;

void begin(const char* instruction, AddressSpace& space, const Copy& copy, std::size_t alignment) {
  space.check_shared(instruction, copy.to, copy.bytes, alignment);
  if (copy.from != nullptr) space.check_global(instruction, copy.from, copy.bytes, alignment);
  poison(copy.to, copy.bytes);
}

void land(const Copy& copy) {
  if (copy.from == nullptr) {
    std::memset(copy.to, 0, copy.bytes);
  } else {
    std::memcpy(copy.to, copy.from, copy.bytes);
  }
}

}  // namespace

void CopyGroups::start(AddressSpace& space, const Copy& copy) {
  begin("copy_async", space, copy, copy.bytes);
  copies_.push_back(copy);
}

void CopyGroups::wait(std::size_t pending) {
  if (group_ends_.size() <= pending) return;
  const auto first_pending = group_ends_.end() - static_cast<std::ptrdiff_t>(pending);
  const std::size_t landed = *(first_pending - 1);
  std::ranges::for_each(std::span(copies_).first(landed), land);
  copies_.erase(copies_.begin(), copies_.begin() + static_cast<std::ptrdiff_t>(landed));
  group_ends_.erase(group_ends_.begin(), first_pending);
  for (std::size_t& end : group_ends_) end -= landed;
}

void CopyGroups::clear() {
  copies_.clear();
  group_ends_.clear();
}

std::vector<Copy> CopyGroups::hand_over() {
  group_ends_.clear();
  return std::exchange(copies_, {});
}

void Barriers::init(void* barrier, int arrivals) {
  space_->check_shared("barrier_init", barrier, sizeof barrier_mark, sizeof barrier_mark);
  if (arrivals < 1 || arrivals > max_barrier_count) fault("barrier_init with {} arrivals", arrivals);
  std::memcpy(barrier, &barrier_mark, sizeof barrier_mark);
  barriers_[barrier] = {.arrivals = arrivals, .missing_arrivals = arrivals};
}

void Barriers::arrive(const void* barrier, int expected_bytes) {
  // Those whom this releases run first, and so overwrite a buffer that was given up too early.
  scheduler_->wake_first(scheduler_->current());
  count_arrival(barrier, expected_bytes);
  scheduler_->sleep("barrier_arrive");
}

void Barriers::count_arrival(const void* barrier, int expected_bytes) {
  Barrier& state = find(barrier);
  if (state.missing_arrivals == 0) fault("a barrier got more than its {} arrivals in one phase", state.arrivals);
  state.missing_bytes += expected_bytes;
  if (expected_bytes < 0 || state.missing_bytes > max_barrier_count) {
    fault("a barrier cannot expect {} bytes", expected_bytes);
  }
  --state.missing_arrivals;
  advance(state);
}

void Barriers::arrive_after(std::vector<Copy> copies, const void* barrier) {
  transfers_.push_back({std::move(copies), &find(barrier), 0, 1});
}

void Barriers::wait(const void* barrier, unsigned parity) {
  if (parity > 1) fault("barrier_wait with parity {}", parity);
  Barrier& state = find(barrier);
  while (state.parity == parity) {
    state.waiters.push_back(scheduler_->current());
    scheduler_->sleep("barrier_wait");
  }
}

void Barriers::start_copy(const Copy& copy, const void* barrier) {
  if (copy.bytes % 16 != 0) fault("bulk_copy of {} bytes, which is no multiple of 16", copy.bytes);
  begin("bulk_copy", *space_, copy, 16);
  start_bulk({{copy}, &find(barrier), static_cast<int>(copy.bytes), 0});
}

void Barriers::start_box(std::vector<Copy> elements, const void* barrier) {
  int bytes = 0;
  for (const Copy& element : elements) {
    begin("box_copy", *space_, element, element.bytes);
    bytes += static_cast<int>(element.bytes);
  }
  start_bulk({std::move(elements), &find(barrier), bytes, 0});
}

bool Barriers::land_awaited_copy() {
  const auto found =
      std::ranges::find_if(transfers_, [](const Transfer& transfer) { return !transfer.barrier->waiters.empty(); });
  if (found == transfers_.end()) return false;
  Barrier& barrier = *found->barrier;
  if (found->arrivals > barrier.missing_arrivals) {
    fault("a barrier got more than its {} arrivals in one phase", barrier.arrivals);
  }
  std::ranges::for_each(found->copies, land);
  barrier.missing_bytes -= found->bytes;
  barrier.missing_arrivals -= found->arrivals;
  advance(barrier);
  transfers_.erase(found);
  return true;
}

void Barriers::finish_block() {
  if (!transfers_.empty()) fault("the block ended with {} transfers in flight", transfers_.size());
  barriers_.clear();
}

void Barriers::start_bulk(Transfer transfer) {
  // The older copy would land over the poison of this one, and hide the race.
  const auto has_same_goal = [&](const Transfer& older) {
    return older.bytes > 0 && older.copies.front().to == transfer.copies.front().to;
  };
  if (std::ranges::any_of(transfers_, has_same_goal)) fault("two copies to one place are in flight");
  transfers_.push_back(std::move(transfer));
}

Barriers::Barrier& Barriers::find(const void* barrier) {
  const auto found = barriers_.find(barrier);
  if (found == barriers_.end()) fault("a barrier was used before barrier_init");
  if (std::memcmp(barrier, &barrier_mark, sizeof barrier_mark) != 0) fault("a barrier was overwritten");
  return found->second;
}

void Barriers::advance(Barrier& barrier) {
  if (barrier.missing_arrivals != 0 || barrier.missing_bytes != 0) return;
  barrier.parity ^= 1;
  barrier.missing_arrivals = barrier.arrivals;
  for (const int thread : barrier.waiters) scheduler_->wake_first(thread);
  barrier.waiters.clear();
}

}  // namespace ricci::emulator
