// A stream that is capturing can be neither asked about its earlier work nor followed by an event. All that is known of
// that work is what the host has waited for, so Ricci remembers its own waits.
#pragma once

#include <cstdint>

#include "runtime/cuda/driver/queue.hpp"

namespace ricci::cuda {

/// The number of waits that have begun.
using Moment = std::uint64_t;

Moment present_moment() noexcept;

/// These wait for all the work of the current context, and for that of one of its queues.
void wait_for(Context context);
void wait_for(Queue queue);

/// Whether the work that was queued by then is known to be done.
bool has_finished(Context context, Moment moment);
bool has_finished(Queue queue, Moment moment);

}  // namespace ricci::cuda
