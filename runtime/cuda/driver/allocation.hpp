#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "ricci/tensor.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/cuda/driver/block.hpp"
#include "runtime/cuda/driver/queue.hpp"
#include "runtime/cuda/driver/thread_end.hpp"
#include "runtime/cuda/driver/waits.hpp"

namespace ricci::cuda {

enum class Use : std::uint8_t { read, write };

/// Device memory that is allocated and freed in order on one queue, its home.
///
/// The home is always ordered after Ricci's writes, so a use there costs nothing and a use elsewhere waits for the home
/// alone. Reads elsewhere are only noted, as visits, which the next write waits for: readers on different streams do
/// not wait for each other. While the home is capturing it can wait for nothing, so then a write elsewhere is a visit
/// too.
class Allocation {
 public:
  /// The home's context is current.
  Allocation(int device, std::int64_t bytes, Queue home);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  CUdeviceptr address() const { return block_.address; }

  /// These bracket work on `queue`, whose context is current. They do nothing in a capture: the caller orders a graph.
  void begin(Use use, Queue queue);
  void end(Use use, Queue queue);

 private:
  struct Visit {
    CUstream stream;
    Event done;
  };

  void follow_home(Use use, Queue queue) const;
  void follow_visits(Queue queue);
  void note_at_home(Use use);
  void note_visit(Use use, Queue queue);

  Block block_;
  std::atomic<Moment> last_use_ = 0;  ///< These two are of what the home has been given, or made to wait for.
  std::atomic<Moment> last_write_ = 0;
  std::atomic<bool> has_visits_ = false;
  std::atomic<bool> has_written_visit_ = false;
  std::mutex mutex_;
  std::vector<Visit> visits_;
};

/// Calls `enqueue`, which puts work on `queue`, in order with Ricci's other uses of the tensors that it owns.
template <class Enqueue>
void in_order(Queue queue, std::span<const Tensor> read, std::span<const Tensor> written, const Enqueue& enqueue) {
  const auto for_each_use = [&](void (Allocation::*notify)(Use, Queue)) {
    for (const auto& [use, tensors] : {std::pair(Use::read, read), std::pair(Use::write, written)}) {
      for (const Tensor& tensor : tensors) {
        if (void* record = tensor.state().memory.record) (static_cast<Allocation*>(record)->*notify)(use, queue);
      }
    }
  };
  for_each_use(&Allocation::begin);
  enqueue();
  for_each_use(&Allocation::end);
  finish_before_thread_ends(queue);
}

}  // namespace ricci::cuda
