#include "runtime/mpi/nccl.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <map>

#include "runtime/cuda/driver/library.hpp"
#include "runtime/mpi/attached.hpp"

namespace ricci::mpi {
namespace {

// What Ricci needs of nccl.h, which has not changed within version 2.
struct UniqueId {
  std::array<char, 128> bytes;
};
struct Configuration {  // As it was in 2.14. A later version gives the fields that it has added their defaults.
  std::size_t size = sizeof(Configuration);
  unsigned magic = 0xcafebeef;
  unsigned version = 21400;
  int blocking = 0;
};
constexpr int in_progress = 7;
constexpr int float32 = 7;
constexpr int float64 = 8;
constexpr int sum = 0;

void* library() {
  static void* const handle = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  return handle;
}

/// Whether the work has ended. Throws if it has failed.
bool has_ended(int result, const char* what) {
  if (result != 0 && result != in_progress) {
    fail(ErrorKind::device, "{} failed: {}", what,
         cuda::find_symbol<const char*(int)>(library(), "ncclGetErrorString")(result));
  }
  return result == 0;
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  has_ended(cuda::find_symbol<int(Arguments...)>(library(), name)(arguments...), name);
}

/// NCCL may launch from a thread of its own, where CUDA's handle for the per-thread stream means another stream.
Stream for_any_thread(Stream stream) { return std::bit_cast<std::uintptr_t>(stream.handle()) == 2 ? Stream() : stream; }

}  // namespace

bool Nccl::is_installed() { return library() != nullptr && dlsym(library(), "ncclCommInitRankConfig") != nullptr; }

Nccl& Nccl::join(const Communicator& peers, Device device, const std::vector<std::string>& identities) {
  const auto known = attached_to<std::map<std::vector<std::string>, Nccl>>(peers.handle()).lock();
  Nccl& nccl = known->try_emplace(identities, device).first->second;
  nccl.connect(peers);
  return nccl;
}

void Nccl::add(const Communicator& peers, void* data, std::size_t count, bool is_double, Stream stream) {
  connect(peers);
  stream = for_any_thread(stream);
  const auto start = [&] {
    call("ncclAllReduce", static_cast<const void*>(data), data, count, is_double ? float64 : float32, sum,
         communicator_, static_cast<void*>(stream.handle()));
  };
  see_through(peers, start, [&] { return is_idle(device_, stream); });
}

void Nccl::connect(const Communicator& peers) {
  if (communicator_ != nullptr) return;
  UniqueId id{};
  peers.together([&] {
    if (peers.rank() == 0) with_context(device_, [&] { call("ncclGetUniqueId", &id); });
  });
  peers.broadcast({id.bytes.begin(), id.bytes.end()}, 0).copy(id.bytes.data(), id.bytes.size());
  Configuration configuration;
  const auto start = [&] {
    call("ncclCommInitRankConfig", &communicator_, peers.size(), id, peers.rank(), &configuration);
  };
  see_through(peers, start, [] { return true; });
}

/// Unlike ncclCommDestroy, this waits for no other rank. No work that is wanted is ever left to finish.
void Nccl::disconnect() noexcept {
  if (communicator_ == nullptr) return;
  reinterpret_cast<int (*)(void*)>(dlsym(library(), "ncclCommAbort"))(communicator_);
  communicator_ = nullptr;
}

void Nccl::see_through(const Communicator& peers, const std::function<void()>& start,
                       const std::function<bool()>& is_done) try {
  peers.together([&] { with_context(device_, start); });
  peers.poll([&] {
    int state = 0;
    call("ncclCommGetAsyncError", communicator_, &state);
    return has_ended(state, "NCCL") && is_done();
  });
} catch (...) {
  disconnect();
  throw;
}

}  // namespace ricci::mpi
