#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ricci/device.hpp"
#include "runtime/mpi/team.hpp"

namespace ricci::mpi {

/// A rank's NCCL communicator. The library is loaded on first use, so Ricci builds and runs without it.
class Nccl {
 public:
  static bool is_installed();

  /// Making one takes seconds, so the MPI communicator keeps it for as long as the ranks' GPUs are the same.
  static std::shared_ptr<const Nccl> join(const Team& team, Device device, const std::vector<std::string>& identities);

  Nccl(const Team& team, Device device, std::vector<std::string> identities);
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;

  /// Starts to replace floats or doubles on the GPU by their sums over the ranks.
  void add(void* data, std::size_t count, bool is_double, Stream stream) const;

 private:
  Device device_;
  std::vector<std::string> identities_;
  std::unique_ptr<void, int (*)(void*)> communicator_;
};

}  // namespace ricci::mpi
