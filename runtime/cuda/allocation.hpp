#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "ricci/tensor.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/tensor/state.hpp"

namespace ricci::cuda {

enum class Use : std::uint8_t { read, write };

/// Memory that the queue's next work may use. Throws if there is too little.
CUdeviceptr allocate_from_pool(int device, std::size_t bytes, Queue queue);

/// Device memory that is allocated and freed in order on one queue, its home.
///
/// The home is always ordered after Ricci's writes, so a use there costs nothing and a use elsewhere waits for the home
/// alone. Reads elsewhere are only noted, and the home waits for them before the next write: readers on different
/// streams do not wait for each other.
class Allocation {
 public:
  Allocation(int device, std::int64_t bytes, Queue home);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  CUdeviceptr address() const { return address_; }

  /// These bracket work on `queue`, whose context is current. They do nothing in a capture: the caller orders a graph.
  void begin(Use use, Queue queue);
  void end(Use use, Queue queue);

 private:
  struct EventDeleter {
    void operator()(CUevent event) const;
  };
  using Event = std::unique_ptr<std::remove_pointer_t<CUevent>, EventDeleter>;

  struct Reader {
    Queue queue;
    Event done;
  };

  static Event record(Queue queue);
  static void wait(Queue queue, const Event& event);
  void note_reader(Queue queue);
  void wait_for_readers();

  Queue home_;
  CUdeviceptr address_;
  std::atomic<bool> has_readers_ = false;
  std::mutex mutex_;
  std::vector<Reader> readers_;
};

/// Calls `enqueue`, which puts work on `queue`, in order with Ricci's other uses of the tensors that it owns.
template <class Enqueue>
void in_order(Queue queue, std::span<const Tensor> read, std::span<const Tensor> written, const Enqueue& enqueue) {
  const auto for_each_use = [&](void (Allocation::*notify)(Use, Queue)) {
    for (const auto& [use, tensors] : {std::pair(Use::read, read), std::pair(Use::write, written)}) {
      for (const Tensor& tensor : tensors) {
        if (Allocation* allocation = tensor.state().memory.allocation) (allocation->*notify)(use, queue);
      }
    }
  };
  for_each_use(&Allocation::begin);
  enqueue();
  for_each_use(&Allocation::end);
}

}  // namespace ricci::cuda
