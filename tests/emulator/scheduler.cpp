#include "tests/emulator/scheduler.hpp"

#include <sys/mman.h>

#include <utility>

#include "tests/emulator/fault.hpp"

namespace ricci::emulator {
namespace {

namespace context = boost::context;

constexpr std::size_t stack_bytes = std::size_t{320} << 10;
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

/// The last stack to be freed is the next to be used, so threads that never wait all share one warm stack.
struct StackPool {
  Mapping mapping{max_block_threads * stack_bytes};
  std::vector<char*> free_tops;

  StackPool() {
    for (std::size_t stack = 0; stack < max_block_threads; ++stack) {
      char* bottom = mapping.data() + stack * stack_bytes;
      mprotect(bottom, guard_bytes, PROT_NONE);
      const std::size_t stagger = stack % 61 * 256;  // Spreads the tops over the cache's sets.
      free_tops.push_back(bottom + stack_bytes - stagger);
    }
  }
};

StackPool& pool() {
  static StackPool stacks;
  return stacks;
}

struct PooledStack {
  static context::stack_context allocate() {
    context::stack_context stack;
    stack.sp = pool().free_tops.back();
    stack.size = stack_bytes - 2 * guard_bytes;
    pool().free_tops.pop_back();
    return stack;
  }

  static void deallocate(const context::stack_context& stack) {
    pool().free_tops.push_back(static_cast<char*>(stack.sp));
  }
};

}  // namespace

context::fiber Scheduler::start(const std::function<void()>& body) {
  return {std::allocator_arg, PooledStack(), [this, &body](context::fiber&& caller) {
            caller_ = std::move(caller);
            try {
              body();
            } catch (const std::exception&) {
              thrown_ = std::current_exception();
            }
            return std::move(caller_);
          }};
}

void Scheduler::run(const std::function<void()>& body) {
  while (!awake_.empty()) {
    current_ = awake_.front();
    awake_.pop_front();
    Thread& thread = threads_[current_];
    if (!thread.fiber) thread.fiber = start(body);
    thread.asleep_in = nullptr;
    thread.fiber = std::move(thread.fiber).resume();
    if (thrown_) std::rethrow_exception(thrown_);
  }
}

void Scheduler::sleep(const char* instruction) {
  threads_[current_].asleep_in = instruction;
  caller_ = std::move(caller_).resume();
}

std::string Scheduler::describe_sleepers() const {
  std::string text;
  for (std::size_t first = 0, end = 0; first < threads_.size(); first = end) {
    const char* instruction = threads_[first].asleep_in;
    while (end < threads_.size() && threads_[end].asleep_in == instruction) ++end;
    if (instruction == nullptr) continue;
    text += fmt::format("{}threads {} to {} wait in {}", text.empty() ? "" : ", ", first, end - 1, instruction);
  }
  return text;
}

Region Scheduler::stacks() { return pool().mapping.region(); }

}  // namespace ricci::emulator
