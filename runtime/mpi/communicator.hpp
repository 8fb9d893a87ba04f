#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ricci::mpi {

/// Throws unless a call succeeded. By default MPI ends the job before that.
void check(int result, std::string_view action);

/// The ranks of a borrowed communicator. Ricci uses only collectives, which cannot meet the caller's own messages.
class Communicator {
 public:
  /// Throws unless this thread may use the communicator, and it is an intracommunicator.
  explicit Communicator(MPI_Comm communicator);

  MPI_Comm handle() const { return communicator_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// For a communicator that has been kept: throws unless this thread may still use it.
  void check_usable() const;

  /// Does `work`, which has no collective in it. If it throws on any rank, all throw the error of the lowest.
  void together(const std::function<void()>& work) const;

  /// Asks the ranks together, again and again, until all say yes.
  void poll(const std::function<bool()>& is_done) const;

  std::string broadcast(std::string text, int root) const;

  /// By rank.
  std::vector<std::int64_t> gather(std::int64_t value) const;
  std::vector<std::string> gather(const std::string& text) const;

  /// The lowest of the ranks that have the least value.
  int rank_of_least(double value) const;

 private:
  struct Life {};

  MPI_Comm communicator_;
  std::weak_ptr<Life> life_;  ///< Ends when the communicator is freed. Its handle may then pass to another.
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace ricci::mpi
