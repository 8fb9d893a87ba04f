#pragma once

#include <mpi.h>

#include <memory>

#include "runtime/mpi/communicator.hpp"

namespace ricci::mpi {

/// The communicator's own `T`, which is made on first use and ends when the communicator is freed.
template <class T>
std::weak_ptr<T> attached_to(MPI_Comm communicator) {
  using Owner = std::shared_ptr<T>;
  static const int key = [] {
    const auto forget = [](MPI_Comm, int, void* owner, void*) {
      delete static_cast<Owner*>(owner);
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &made, nullptr), "make a key");
    return made;
  }();
  Owner* owner = nullptr;
  int is_found = 0;
  check(MPI_Comm_get_attr(communicator, key, static_cast<void*>(&owner), &is_found), "read an attribute");
  if (is_found != 0) return *owner;
  auto made = std::make_unique<Owner>(std::make_shared<T>());
  check(MPI_Comm_set_attr(communicator, key, made.get()), "set an attribute");
  return *made.release();
}

}  // namespace ricci::mpi
