// Counts a thread's calls of operator new, which the test program replaces.
#pragma once

#include <cstddef>
#include <functional>

namespace ricci::test {

std::size_t allocations_of(const std::function<void()>& action);

/// Leaves out what the thread allocates while this lives: the emulator's needs are not Ricci's.
class Uncounted {
 public:
  Uncounted();
  Uncounted(const Uncounted&) = delete;
  Uncounted& operator=(const Uncounted&) = delete;
  ~Uncounted();

 private:
  std::size_t before_;
};

}  // namespace ricci::test
