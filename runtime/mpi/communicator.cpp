#include "runtime/mpi/communicator.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <thread>

#include "compiler/support/fail.hpp"
#include "runtime/mpi/attached.hpp"

namespace ricci::mpi {
namespace {

std::optional<Error> error_from(const std::function<void()>& work) try {
  work();
  return std::nullopt;
} catch (const Error& error) {
  return error;
} catch (const std::bad_alloc&) {
  return Error(ErrorKind::memory, "the host has too little free memory");
} catch (const std::exception& error) {
  return Error(ErrorKind::internal, error.what());
} catch (...) {
  return Error(ErrorKind::internal, "an exception of an unknown type was thrown");
}

/// The standard lets any thread ask these, and the first two at any time.
void check_caller() {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  if (has_begun == 0 || has_ended != 0) {
    fail(ErrorKind::argument, "MPI is not running: call this after MPI_Init, and before MPI_Finalize");
  }
  int level = MPI_THREAD_SINGLE;
  int is_main = 0;
  check(MPI_Query_thread(&level), "tell its thread level");
  check(MPI_Is_thread_main(&is_main), "tell its main thread");
  if (level < MPI_THREAD_SERIALIZED && is_main == 0) {
    fail(ErrorKind::argument,
         "only the thread that started MPI may call it: start it with MPI_Init_thread and MPI_THREAD_SERIALIZED");
  }
}

}  // namespace

void check(int result, std::string_view action) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  fail(ErrorKind::device, "MPI could not {}: {}", action, text.data());
}

Communicator::Communicator(MPI_Comm communicator) : communicator_(communicator) {
  check_caller();
  if (communicator == MPI_COMM_NULL) fail(ErrorKind::argument, "the communicator is MPI_COMM_NULL");
  int has_two_groups = 0;
  check(MPI_Comm_test_inter(communicator, &has_two_groups), "inspect the communicator");
  if (has_two_groups != 0) {
    fail(ErrorKind::argument, "the communicator is an intercommunicator: join its groups with MPI_Intercomm_merge");
  }
  check(MPI_Comm_rank(communicator, &rank_), "find this rank");
  check(MPI_Comm_size(communicator, &size_), "count the ranks");
  life_ = attached_to<Life>(communicator);
}

void Communicator::check_usable() const {
  check_caller();
  if (life_.expired()) fail(ErrorKind::argument, "the plan's communicator has been freed");
}

void Communicator::together(const std::function<void()>& work) const {
  const std::optional<Error> error = error_from(work);
  int first = error ? rank_ : size_;
  check(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator_), "compare the ranks' errors");
  if (first == size_) return;
  const std::string report =
      broadcast(error ? static_cast<char>(error->kind()) + std::string(error->what()) : "", first);
  fail(static_cast<ErrorKind>(report.front()), "on rank {}: {}", first, report.substr(1));
}

void Communicator::poll(const std::function<bool()>& is_done) const {
  for (int all_are_done = 0; all_are_done == 0; std::this_thread::yield()) {
    together([&] { all_are_done = is_done() ? 1 : 0; });
    check(MPI_Allreduce(MPI_IN_PLACE, &all_are_done, 1, MPI_INT, MPI_MIN, communicator_),
          "compare the ranks' progress");
  }
}

std::string Communicator::broadcast(std::string text, int root) const {
  auto length = static_cast<int>(text.size());
  check(MPI_Bcast(&length, 1, MPI_INT, root, communicator_), "broadcast");
  text.resize(length);
  check(MPI_Bcast(text.data(), length, MPI_CHAR, root, communicator_), "broadcast");
  return text;
}

std::vector<std::int64_t> Communicator::gather(std::int64_t value) const {
  std::vector<std::int64_t> values(size_);
  check(MPI_Allgather(&value, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, communicator_), "gather");
  return values;
}

std::vector<std::string> Communicator::gather(const std::string& text) const {
  const std::vector<std::int64_t> lengths = gather(std::ssize(text));
  const auto width = static_cast<std::size_t>(std::ranges::max(lengths));
  std::string padded = text;
  padded.resize(width);
  std::string all(width * lengths.size(), '\0');
  const auto count = static_cast<int>(width);
  check(MPI_Allgather(padded.data(), count, MPI_CHAR, all.data(), count, MPI_CHAR, communicator_), "gather");
  std::vector<std::string> texts;
  texts.reserve(lengths.size());
  for (const std::int64_t length : lengths) texts.push_back(all.substr(texts.size() * width, length));
  return texts;
}

int Communicator::rank_of_least(double value) const {
  struct {
    double value;
    int rank;
  } least{value, rank_};
  check(MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, communicator_), "compare the ranks' costs");
  return least.rank;
}

}  // namespace ricci::mpi
