#include "runtime/mpi/nccl.hpp"

#include <array>
#include <utility>

#include "runtime/cuda/library.hpp"

namespace ricci::mpi {
namespace {

// What Ricci needs of nccl.h, which has not changed within version 2.
struct UniqueId {
  std::array<char, 128> bytes;
};
constexpr int float32 = 7;
constexpr int float64 = 8;
constexpr int sum = 0;

void* library() {
  static void* const handle = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  return handle;
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  if (const int result = cuda::find_symbol<int(Arguments...)>(library(), name)(arguments...); result != 0) {
    fail(ErrorKind::device, "{} failed: {}", name,
         cuda::find_symbol<const char*(int)>(library(), "ncclGetErrorString")(result));
  }
}

using Kept = std::shared_ptr<const Nccl>;

/// The key under which an MPI communicator keeps one.
int attribute_key() {
  static const int key = [] {
    const auto forget = [](MPI_Comm, int, void* kept, void*) {
      delete static_cast<Kept*>(kept);
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &made, nullptr), "make a key");
    return made;
  }();
  return key;
}

}  // namespace

bool Nccl::is_installed() { return library() != nullptr; }

std::shared_ptr<const Nccl> Nccl::join(const Team& team, Device device, const std::vector<std::string>& identities) {
  Kept* kept = nullptr;
  int is_found = 0;
  check(MPI_Comm_get_attr(team.communicator(), attribute_key(), static_cast<void*>(&kept), &is_found),
        "read an attribute");
  if (is_found != 0 && (*kept)->identities_ == identities) return *kept;
  Kept made = std::make_shared<const Nccl>(team, device, identities);
  check(MPI_Comm_set_attr(team.communicator(), attribute_key(), new Kept(made)), "set an attribute");
  return made;
}

Nccl::Nccl(const Team& team, Device device, std::vector<std::string> identities)
    : device_(device),
      identities_(std::move(identities)),
      communicator_(nullptr, cuda::find_symbol<int(void*)>(library(), "ncclCommDestroy")) {
  UniqueId id{};
  team.together([&] {
    if (team.rank() == 0) with_context(device_, [&] { call("ncclGetUniqueId", &id); });
  });
  team.broadcast({id.bytes.begin(), id.bytes.end()}, 0).copy(id.bytes.data(), id.bytes.size());
  team.together([&] {
    void* made = nullptr;
    with_context(device_, [&] { call("ncclCommInitRank", &made, team.size(), id, team.rank()); });
    communicator_.reset(made);
  });
}

void Nccl::add(void* data, std::size_t count, bool is_double, Stream stream) const {
  with_context(device_, [&] {
    call("ncclAllReduce", static_cast<const void*>(data), data, count, is_double ? float64 : float32, sum,
         communicator_.get(), static_cast<void*>(stream.handle()));
  });
}

}  // namespace ricci::mpi
