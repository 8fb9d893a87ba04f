#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace ricci::emulator {

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// A run of addresses.
struct Region {
  std::uintptr_t begin = 0;
  std::size_t size = 0;

  bool holds(const void* pointer, std::size_t bytes) const {
    const std::uintptr_t offset = address_of(pointer) - begin;
    return offset <= size && bytes <= size - offset;
  }
};

/// Address space whose pages cost nothing until they are touched.
class Mapping {
 public:
  explicit Mapping(std::size_t bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  char* data() const { return data_; }
  Region region() const { return {address_of(data_), bytes_}; }

 private:
  char* data_;
  std::size_t bytes_;
};

/// One device's global memory.
class GlobalMemory {
 public:
  /// Only this much of each end of an allocation is poisoned, so that one of many gigabytes stays sparse.
  static constexpr std::size_t poisoned_bytes = std::size_t{32} << 20;

  explicit GlobalMemory(std::size_t capacity) : capacity_(capacity) {}

  /// Memory aligned to 256 bytes and no more, or null if there is no room.
  void* allocate(std::size_t bytes);

  /// False if `pointer` is not the start of an allocation.
  bool release(const void* pointer);

  /// The last allocation that starts at or before `pointer`; empty if there is none.
  Region allocation_at(const void* pointer) const;

  /// Where `pointer` lies, for a message.
  std::string describe(const void* pointer) const;

  std::size_t capacity() const { return capacity_; }
  std::size_t used() const { return used_; }

 private:
  struct Allocation {
    std::unique_ptr<Mapping> mapping;
    std::size_t bytes;
  };

  std::size_t capacity_;
  std::size_t used_ = 0;
  std::map<std::uintptr_t, Allocation> allocations_;
};

}  // namespace ricci::emulator
