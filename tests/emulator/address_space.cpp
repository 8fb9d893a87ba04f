#include "tests/emulator/address_space.hpp"

#include <algorithm>

#include "tests/emulator/fault.hpp"
#include "tests/emulator/scheduler.hpp"

namespace ricci::emulator {
namespace {

constexpr std::size_t shared_margin = (std::size_t{1} << 20) + 128;

// The system keeps the first kibibyte of the shared window for itself.
constexpr unsigned first_shared_address = 1024;

void check_alignment(const char* instruction, const void* pointer, std::size_t alignment) {
  const std::size_t excess = address_of(pointer) & (alignment - 1);
  if (excess != 0) fault("{} is misaligned: {} bytes past a multiple of {}", instruction, excess, alignment);
}

}  // namespace

AddressSpace::AddressSpace(const GlobalMemory& global, Region image, std::size_t shared_bytes)
    : global_(&global),
      shared_mapping_(shared_bytes + 2 * shared_margin),
      shared_(shared_mapping_.data() + shared_margin),
      shared_region_{address_of(shared_), shared_bytes},
      stacks_(Scheduler::stacks()),
      image_(image) {}

unsigned AddressSpace::shared_address(const void* pointer) const {
  if (!shared_mapping_.region().holds(pointer, 0)) fault("shared_address of {}", describe(pointer));
  return static_cast<unsigned>(address_of(pointer) - shared_region_.begin) + first_shared_address;
}

char* AddressSpace::shared_pointer(unsigned address) const { return shared_ - first_shared_address + address; }

void AddressSpace::check_shared(const char* instruction, const void* pointer, std::size_t bytes,
                                std::size_t alignment) const {
  if (!shared_region_.holds(pointer, bytes)) {
    fault("{} is out of bounds: {} bytes of shared memory at {}", instruction, bytes, describe(pointer));
  }
  check_alignment(instruction, pointer, alignment);
}

void AddressSpace::check_global(const char* instruction, const void* pointer, std::size_t bytes,
                                std::size_t alignment) {
  if (!is_global(pointer, bytes)) fault("{} is out of bounds: {} bytes at {}", instruction, bytes, describe(pointer));
  check_alignment(instruction, pointer, alignment);
}

bool AddressSpace::is_global(const void* pointer, std::size_t bytes) {
  if (std::ranges::any_of(touched_, [&](Region region) { return region.holds(pointer, bytes); })) return true;
  touched_.push_back(global_->allocation_at(pointer));
  return touched_.back().holds(pointer, bytes);
}

std::string AddressSpace::describe(const void* pointer) const {
  if (!shared_mapping_.region().holds(pointer, 0)) return global_->describe(pointer);
  return fmt::format("byte {} of {} bytes of shared memory", static_cast<const char*>(pointer) - shared_,
                     shared_bytes());
}

}  // namespace ricci::emulator
