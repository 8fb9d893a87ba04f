#pragma once

#include <boost/context/fiber.hpp>
#include <deque>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "tests/emulator/memory.hpp"

namespace ricci::emulator {

inline constexpr int max_block_threads = 1024;

/// Runs the threads of a block as fibers, each until it waits. Only one scheduler may be running at a time.
class Scheduler {
 public:
  explicit Scheduler(int threads) : threads_(threads) {}

  /// Runs `body` in each thread that is woken, until none is left awake. Passes on what a thread throws.
  void run(const std::function<void()>& body);

  bool is_idle() const { return awake_.empty(); }
  int current() const { return current_; }

  /// Makes a thread that is asleep or not yet started run before, or after, all others that are awake.
  void wake_first(int thread) { awake_.push_front(thread); }
  void wake_last(int thread) { awake_.push_back(thread); }

  /// Suspends the current thread until it is woken.
  void sleep(const char* instruction);

  /// Which threads sleep in which instruction; empty if none does.
  std::string describe_sleepers() const;

  /// Where the fibers' stacks lie.
  static Region stacks();

 private:
  struct Thread {
    boost::context::fiber fiber;
    const char* asleep_in = nullptr;
  };

  boost::context::fiber start(const std::function<void()>& body);

  std::vector<Thread> threads_;
  std::deque<int> awake_;
  int current_ = 0;
  boost::context::fiber caller_;
  std::exception_ptr thrown_;
};

}  // namespace ricci::emulator
