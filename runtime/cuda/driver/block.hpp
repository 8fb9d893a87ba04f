// Device memory, from its allocation to its release, both in order on a queue.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/cuda/driver/queue.hpp"

namespace ricci::cuda {

/// Memory that the next work of the queue, whose context is current, may use. Throws if there is too little.
CUdeviceptr allocate_memory(int device, std::size_t bytes, Queue queue);

/// On a device without memory pools this waits for the queue.
void free_memory(int device, CUdeviceptr address, Queue queue);

/// Memory that is freed at a time that nobody chose for it: when a tensor's last handle goes.
struct Block {
  int device = 0;
  CUdeviceptr address = 0;
  Queue home{};
  std::optional<std::uint64_t> capture{};    ///< The one that it was allocated in, whose graph owns it.
  std::optional<std::uint64_t> stream_id{};  ///< Of its home, if that is a stream that the caller may destroy.
};

/// The home's context is current.
Block allocate_block(int device, std::size_t bytes, Queue home);

/// Frees the block after its home's work and after `uses`. If the home cannot take that now, since it is capturing or
/// its context has been reset, the block is set aside.
void release(const Block& block, std::vector<Event> uses);

/// Frees those of the device's blocks that were set aside and that can now go. The queue's context is current.
void free_set_aside(int device, Queue queue);

}  // namespace ricci::cuda
