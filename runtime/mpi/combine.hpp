#pragma once

#include <string>
#include <vector>

#include "ricci/tensor.hpp"
#include "runtime/mpi/communicator.hpp"
#include "runtime/mpi/nccl.hpp"

namespace ricci::mpi {

/// Tells a GPU, or a machine's CPU, from all others.
std::string identity_of(Device device);

/// Adds up a row-major tensor over the ranks: with NCCL where each has its own card, and else with MPI on the host.
class Combiner {
 public:
  /// `identities` are those of the ranks' devices. The type is not a float of 16 bits.
  Combiner(const Communicator& peers, Device device, const std::vector<std::string>& identities, DType type);

  bool uses_nccl() const { return nccl_ != nullptr; }

  /// The tensor, where `add` needs it. This is no collective.
  Tensor stage(const Tensor& tensor, Stream stream) const;

  void add(const Tensor& staged, Stream stream) const;

 private:
  Communicator peers_;
  Nccl* nccl_ = nullptr;  ///< The communicator owns it.
};

}  // namespace ricci::mpi
