#include "runtime/cuda/driver/allocation.hpp"

#include <algorithm>

#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

/// Writes only if that changes the value, so that threads which share a tensor do not contend for it.
void advance(std::atomic<Moment>& moment) {
  const Moment now = present_moment();
  Moment seen = moment;
  while (seen < now && !moment.compare_exchange_weak(seen, now)) continue;
}

}  // namespace

Allocation::Allocation(int device, std::int64_t bytes, Queue home) : block_(allocate_block(device, bytes, home)) {
  note_at_home(Use::write);
}

Allocation::~Allocation() {
  try {
    std::vector<Event> uses;
    uses.reserve(visits_.size());
    for (Visit& visit : visits_) uses.push_back(std::move(visit.done));
    release(block_, std::move(uses));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The context has failed, or the driver has shut down or is the parent process's. The memory is out of reach.
  }
}

void Allocation::begin(Use use, Queue queue) {
  const bool follows_visits = use == Use::write ? has_visits_ : has_written_visit_;
  if (queue == block_.home && !follows_visits) return;
  if (queue.context != block_.home.context && !is_alive(block_.home.context)) {
    fail(ErrorKind::device, "a tensor on cuda:{} is from before the device was reset: make it again", block_.device);
  }
  if (is_capturing(queue)) return;
  if (queue != block_.home) follow_home(use, queue);
  if (follows_visits) follow_visits(queue);
}

void Allocation::end(Use use, Queue queue) {
  if (queue == block_.home) {
    note_at_home(use);
    return;
  }
  if (is_capturing(queue)) return;
  const Queue home = block_.home.within_reach();
  if (use == Use::read || !is_running(home)) {
    note_visit(use, queue);
    return;
  }
  Event(queue).hold_up(home);
  note_at_home(Use::write);
  if (has_visits_) follow_visits(home);
}

void Allocation::follow_home(Use use, Queue queue) const {
  if (const Queue home = block_.home.within_reach(); is_running(home)) {
    Event(home).hold_up(queue);
  } else if (!has_finished(block_.home, use == Use::write ? last_use_ : last_write_)) {
    fail(ErrorKind::argument,
         "a capture holds the stream that a tensor on cuda:{} was made on, so no other stream can wait for the tensor: "
         "call ricci::synchronize before the capture, or use the tensor after it",
         block_.device);
  }
}

void Allocation::follow_visits(Queue queue) {
  const std::scoped_lock lock(mutex_);
  for (const Visit& visit : visits_) visit.done.hold_up(queue);
  if (queue != block_.home.within_reach()) return;
  note_at_home(Use::write);
  visits_.clear();
  has_visits_ = false;
  has_written_visit_ = false;
}

void Allocation::note_at_home(Use use) {
  advance(last_use_);
  if (use == Use::write) advance(last_write_);
}

void Allocation::note_visit(Use use, Queue queue) {
  const std::scoped_lock lock(mutex_);
  const auto earlier = std::ranges::find(visits_, queue.stream, &Visit::stream);
  if (earlier == visits_.end()) {
    visits_.push_back({queue.stream, Event(queue)});
  } else {
    earlier->done.hold_up(queue);  // One handle may stand for many streams. An event for each would grow without bound.
    earlier->done = Event(queue);
  }
  has_visits_ = true;
  if (use == Use::write) has_written_visit_ = true;
}

}  // namespace ricci::cuda
