// Asynchronous copies. Each poisons its destination when it starts, and lands only when a wait leaves it no choice.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <vector>

#include "tests/emulator/address_space.hpp"
#include "tests/emulator/scheduler.hpp"

namespace ricci::emulator {

struct Copy {
  void* to;
  const void* from;  ///< Null for zeros.
  std::size_t bytes;
};

/// One thread's cp.async groups.
class CopyGroups {
 public:
  void start(AddressSpace& space, const Copy& copy);
  void commit() { group_ends_.push_back(copies_.size()); }
  void wait(std::size_t pending);
  void clear();

 private:
  std::vector<Copy> copies_;
  std::vector<std::size_t> group_ends_;  ///< The committed groups that have not landed, as positions in `copies_`.
};

/// One block's mbarriers, and the bulk copies that complete on them.
class Barriers {
 public:
  Barriers(AddressSpace& space, Scheduler& scheduler) : space_(&space), scheduler_(&scheduler) {}

  void init(void* barrier, int arrivals);
  void arrive(const void* barrier, int expected_bytes);
  void wait(const void* barrier, unsigned parity);
  void start_copy(const Copy& copy, const void* barrier);

  /// Lands the oldest bulk copy of a barrier that some thread waits on. False if there is none.
  bool land_awaited_copy();

  /// Checks that no copy outlives the block, and forgets the barriers.
  void finish_block();

 private:
  struct Barrier {
    int arrivals = 0;
    int missing_arrivals = 0;
    int missing_bytes = 0;
    unsigned parity = 0;  ///< Of the phase in progress.
    std::vector<int> waiters{};
  };

  struct BulkCopy {
    Copy copy;
    Barrier* barrier;
  };

  Barrier& find(const void* barrier);
  void advance(Barrier& barrier);

  AddressSpace* space_;
  Scheduler* scheduler_;
  std::map<const void*, Barrier> barriers_;
  std::deque<BulkCopy> copies_;
};

}  // namespace ricci::emulator
