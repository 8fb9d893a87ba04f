#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tests/emulator/memory.hpp"

namespace ricci::emulator {

/// The memory that a launch may touch. Each check throws a `Fault` that says where the access went.
class AddressSpace {
 public:
  AddressSpace(const GlobalMemory& global, Region image, std::size_t shared_bytes);

  char* shared() const { return shared_; }
  std::size_t shared_bytes() const { return shared_region_.size; }

  /// Between generic pointers and addresses in the shared window.
  unsigned shared_address(const void* pointer) const;
  char* shared_pointer(unsigned address) const;

  void check_shared(const char* instruction, const void* pointer, std::size_t bytes, std::size_t alignment) const;
  void check_global(const char* instruction, const void* pointer, std::size_t bytes, std::size_t alignment);

  /// A plain load or store, which may also go to a thread's own variables or to a constant table.
  void check_access(const void* pointer, std::size_t bytes) {
    if (shared_region_.holds(pointer, bytes) || stacks_.holds(pointer, bytes) || image_.holds(pointer, bytes)) return;
    check_global("a load or store", pointer, bytes, 1);
  }

 private:
  bool is_global(const void* pointer, std::size_t bytes);
  std::string describe(const void* pointer) const;

  const GlobalMemory* global_;
  Mapping shared_mapping_;
  char* shared_;
  Region shared_region_;
  Region stacks_;
  Region image_;
  std::vector<Region> touched_;  ///< The allocations found so far: a kernel has few.
};

}  // namespace ricci::emulator
