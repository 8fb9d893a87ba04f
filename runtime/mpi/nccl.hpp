#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "ricci/device.hpp"
#include "runtime/mpi/communicator.hpp"

namespace ricci::mpi {

/// A rank's NCCL communicator. The library is loaded on first use, so Ricci builds and runs without it.
///
/// No call of NCCL's blocks. The ranks watch its progress together through MPI, and if one fails, all abort and throw.
class Nccl {
 public:
  /// Whether there is one that can work without blocking, as versions from 2.14 on do.
  static bool is_installed();

  /// Making one takes seconds, so the MPI communicator owns one for each set of GPUs that its ranks have had.
  static Nccl& join(const Communicator& peers, Device device, const std::vector<std::string>& identities);

  explicit Nccl(Device device) : device_(device) {}
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  ~Nccl() { disconnect(); }

  /// Replaces floats or doubles on the GPU, which no queued work uses, by their sums over the ranks, and waits for
  /// that.
  void add(const Communicator& peers, void* data, std::size_t count, bool is_double, Stream stream);

 private:
  void connect(const Communicator& peers);
  void disconnect() noexcept;

  /// Calls `start`, and returns when NCCL has done its part and `is_done` holds, on every rank.
  void see_through(const Communicator& peers, const std::function<void()>& start, const std::function<bool()>& is_done);

  Device device_;
  void* communicator_ = nullptr;  ///< Null after a failure, until the next use connects again.
};

}  // namespace ricci::mpi
