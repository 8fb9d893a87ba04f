#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "compiler/ir/lowered.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {

inline constexpr std::int64_t huge_page_bytes = 2 << 20;

using HostBlock = std::unique_ptr<void, void (*)(void*)>;

/// Aligned as a workspace must be. A large block asks for huge pages, which strided access is much faster on. Null if
/// there is too little memory.
inline HostBlock allocate_host_block(std::int64_t bytes) {
  const std::int64_t alignment = bytes >= huge_page_bytes ? huge_page_bytes : compiler::workspace_alignment;
  HostBlock block(std::aligned_alloc(alignment, round_up(bytes, alignment)), std::free);
  if (block && alignment == huge_page_bytes) madvise(block.get(), bytes, MADV_HUGEPAGE);  // It is only advice.
  return block;
}

/// Keeps the largest block that it was asked for, so that a warm run allocates nothing.
class KeptBlock {
 public:
  /// Null if there is too little memory.
  void* at_least(std::int64_t bytes) {
    if (bytes > bytes_) {
      block_.reset();
      block_ = allocate_host_block(bytes);
      bytes_ = block_ ? bytes : 0;
    }
    return block_.get();
  }

 private:
  HostBlock block_{nullptr, std::free};
  std::int64_t bytes_ = 0;
};

}  // namespace ricci::cpu
