#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>

#include "ricci/device.hpp"
#include "runtime/cuda/driver/context.hpp"

namespace ricci::cuda {

/// A stream, with what the handle of a default stream does not tell.
struct Queue {
  Context context{};
  CUstream stream = nullptr;
  std::uint64_t thread = 0;  ///< Whose per-thread stream it is, if it is one. No two threads ever have one number.

  /// This queue, unless it is another thread's own, for which there is no handle. The legacy stream then stands in: it
  /// waits for the earlier work of all per-thread streams, and their later work waits for it.
  Queue within_reach() const;

  /// Whether its handle holds for as long as the context.
  bool is_default() const;

  bool operator==(const Queue&) const = default;
};

/// Whether work on the queue, whose context is current, goes into a graph instead of running.
bool is_capturing(Queue queue);

/// Whether work that is put on the queue will run. That on the legacy stream cannot while a blocking stream captures.
bool is_running(Queue queue);

/// These numbers are never used again, as handles are. The queue's context is current.
std::optional<std::uint64_t> identify_capture(Queue queue);
std::uint64_t identify_stream(Queue queue);

/// The work that a queue has been given so far.
class Event {
 public:
  explicit Event(Queue queue, CUevent_flags flags = CU_EVENT_DISABLE_TIMING);
  Event(Event&& other) noexcept;
  Event& operator=(Event&& other) noexcept;
  ~Event();

  CUevent handle() const { return handle_; }

  /// Makes the queue's later work wait for it.
  void hold_up(Queue queue) const;

 private:
  explicit Event(Context context) : context_(context) {}

  Context context_;
  CUevent handle_ = nullptr;
};

}  // namespace ricci::cuda
