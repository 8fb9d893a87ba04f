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

  /// Gives up the copies that have not landed, for a barrier to wait for.
  std::vector<Copy> hand_over();

 private:
  std::vector<Copy> copies_;
  std::vector<std::size_t> group_ends_;  ///< The committed groups that have not landed, as positions in `copies_`.
};

/// One block's mbarriers, and the copies that complete on them.
class Barriers {
 public:
  Barriers(AddressSpace& space, Scheduler& scheduler) : space_(&space), scheduler_(&scheduler) {}

  void init(void* barrier, int arrivals);
  void arrive(const void* barrier, int expected_bytes);

  /// The same without a turn for those whom it releases, as a thread of another block must.
  void count_arrival(const void* barrier, int expected_bytes);

  void arrive_after(std::vector<Copy> copies, const void* barrier);
  void wait(const void* barrier, unsigned parity);
  void start_copy(const Copy& copy, const void* barrier);
  void start_box(std::vector<Copy> elements, const void* barrier);

  /// Lands the oldest transfer of a barrier that some thread waits on. False if there is none.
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

  /// A bulk copy, which counts its bytes on a barrier, or one thread's cp.async copies, which count as an arrival.
  struct Transfer {
    std::vector<Copy> copies;
    Barrier* barrier;
    int bytes;
    int arrivals;
  };

  void start_bulk(Transfer transfer);
  Barrier& find(const void* barrier);
  void advance(Barrier& barrier);

  AddressSpace* space_;
  Scheduler* scheduler_;
  std::map<const void*, Barrier> barriers_;
  std::deque<Transfer> transfers_;
};

}  // namespace ricci::emulator
