#include "tests/emulator/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <iterator>
#include <new>

#include "tests/emulator/fault.hpp"

namespace ricci::emulator {
namespace {

// Left unused on both sides of an allocation, so that a near miss does not land in a neighbour. Its odd multiple of 256
// gives exactly the alignment that the driver promises.
constexpr std::size_t margin = std::size_t{257} * 256;

}  // namespace

Mapping::Mapping(std::size_t bytes)
    : data_(static_cast<char*>(
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      bytes_(bytes) {
  if (data_ == MAP_FAILED) throw std::bad_alloc();
}

Mapping::~Mapping() { munmap(data_, bytes_); }

void* GlobalMemory::allocate(std::size_t bytes) {
  if (bytes > capacity_ - used_) return nullptr;
  auto mapping = std::make_unique<Mapping>(bytes + 2 * margin);
  char* data = mapping->data() + margin;
  const std::size_t head = std::min(bytes, poisoned_bytes);
  const std::size_t tail = std::min(bytes - head, poisoned_bytes);
  poison(data, head);
  poison(data + bytes - tail, tail);
  allocations_.emplace(address_of(data), Allocation{std::move(mapping), bytes});
  used_ += bytes;
  return data;
}

bool GlobalMemory::release(const void* pointer) {
  const auto found = allocations_.find(address_of(pointer));
  if (found == allocations_.end()) return false;
  used_ -= found->second.bytes;
  allocations_.erase(found);
  return true;
}

Region GlobalMemory::allocation_at(const void* pointer) const {
  const auto after = allocations_.upper_bound(address_of(pointer));
  if (after == allocations_.begin()) return {};
  const auto& [begin, allocation] = *std::prev(after);
  return {begin, allocation.bytes};
}

std::string GlobalMemory::describe(const void* pointer) const {
  for (const auto& [begin, allocation] : allocations_) {
    if (!allocation.mapping->region().holds(pointer, 1)) continue;
    return fmt::format("byte {} of an allocation of {} bytes", static_cast<std::intptr_t>(address_of(pointer) - begin),
                       allocation.bytes);
  }
  return fmt::format("{}, which is near no allocation of this device", pointer);
}

}  // namespace ricci::emulator
