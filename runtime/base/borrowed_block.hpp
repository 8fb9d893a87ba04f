#pragma once

#include <cstdint>
#include <utility>

#include "runtime/base/host_memory.hpp"

namespace ricci::runtime {

/// Takes a thread's kept memory away for one run. So a run within that one, as by a Python signal handler, gets its
/// own.
class BorrowedBlock {
 public:
  /// More than `most_kept` bytes are freed afterwards.
  explicit BorrowedBlock(KeptBlock& home, std::int64_t most_kept = INT64_MAX)
      : home_(home), block_(std::exchange(home, {})), most_kept_(most_kept) {}

  BorrowedBlock(const BorrowedBlock&) = delete;
  BorrowedBlock& operator=(const BorrowedBlock&) = delete;

  ~BorrowedBlock() {
    if (block_.bytes() <= most_kept_) home_ = std::move(block_);
  }

  /// Null if there is too little memory.
  void* at_least(std::int64_t bytes) { return block_.at_least(bytes); }

 private:
  KeptBlock& home_;
  KeptBlock block_;
  std::int64_t most_kept_;
};

}  // namespace ricci::runtime
