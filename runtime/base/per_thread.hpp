#pragma once

#include <utility>

namespace ricci::runtime {

/// The calling thread's own `T`, which ends with the thread. Unlike a plain `thread_local`, it may also be used by the
/// destructors that run after that, such as those of the user's static objects: they get a new one.
template <class T>
T& per_thread() {
  thread_local T* instance = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(instance, nullptr); }
  };
  if (instance == nullptr) {
    instance = new T;
    thread_local const Owner owner;
  }
  return *instance;
}

}  // namespace ricci::runtime
