// The calls of nccl.h that Ricci makes, done by MPI over all ranks. Any result but 0 is a failure.
#include <mpi.h>

#include <array>
#include <cstddef>

namespace {

struct UniqueId {
  std::array<char, 128> bytes;
};

constexpr UniqueId the_id = {{'i', 'd'}};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
extern "C" {

const char* ncclGetErrorString(int) { return "the fake was misused"; }

int ncclGetUniqueId(UniqueId* id) {
  *id = the_id;
  return 0;
}

int ncclCommInitRank(void** communicator, int ranks, UniqueId id, int rank) {
  int size = 0;
  int own = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  *communicator = MPI_COMM_WORLD;
  return id.bytes == the_id.bytes && ranks == size && rank == own ? 0 : 1;
}

int ncclCommDestroy(void*) { return 0; }

int ncclAllReduce(const void* from, void* to, std::size_t count, int type, int operation, void* communicator, void*) {
  if (from != to || (type != 7 && type != 8) || operation != 0 || communicator != MPI_COMM_WORLD) return 1;
  return MPI_Allreduce(MPI_IN_PLACE, to, static_cast<int>(count), type == 7 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM,
                       MPI_COMM_WORLD);
}
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
