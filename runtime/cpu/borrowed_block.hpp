#pragma once

#include <cstdint>
#include <utility>

#include "runtime/cpu/host_memory.hpp"

namespace ricci::cpu {

/// Takes a thread's kept memory away for one run. So a run within that one, as by a Python signal handler, gets its
/// own.
class BorrowedBlock {
 public:
  explicit BorrowedBlock(KeptBlock& home) : home_(home), block_(std::exchange(home, {})) {}

  BorrowedBlock(const BorrowedBlock&) = delete;
  BorrowedBlock& operator=(const BorrowedBlock&) = delete;

  ~BorrowedBlock() { home_ = std::move(block_); }

  /// Null if there is too little memory.
  void* at_least(std::int64_t bytes) { return block_.at_least(bytes); }

 private:
  KeptBlock& home_;
  KeptBlock block_;
};

}  // namespace ricci::cpu
