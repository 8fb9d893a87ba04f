#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/emulator/calls/calls.hpp"
#include "tests/emulator/calls/state.hpp"

namespace ricci::emulator {
namespace {

bool is_on_device(const void* pointer, std::size_t bytes) {
  return std::ranges::any_of(state().devices, [&](const CUctx_st& device) {
    return device.memory.allocation_at(pointer).holds(pointer, bytes);
  });
}

void* device_bytes(CUdeviceptr address, std::size_t bytes) {
  current();
  require(is_on_device(pointer_to(address), bytes), CUDA_ERROR_INVALID_VALUE, "the bytes are not in one allocation");
  return pointer_to(address);
}

template <class T>
T* host_bytes(T* pointer) {
  require(!is_on_device(pointer, 1), CUDA_ERROR_INVALID_VALUE, "device memory was given for host memory");
  return pointer;
}

void note_use(CUdeviceptr address, bool (History::*use)(const Clock&), const Clock& clock) {
  const auto found = state().allocations.find(current().memory.allocation_at(pointer_to(address)).begin);
  if (found == state().allocations.end() || (found->second.history.*use)(clock)) return;
  state().hazards.emplace_back(use == &History::read ? "a read races with a write" : "a write or a free races");
}

/// Whether a transfer is to be done now. An end that is not on the device is 0.
bool enqueue_transfer(CUstream stream, CUdeviceptr from, CUdeviceptr to) {
  const std::optional<Clock> clock = current().streams.enqueue(stream);
  if (clock && from != 0) note_use(from, &History::read, *clock);
  if (clock && to != 0) note_use(to, &History::write, *clock);
  return clock.has_value();
}

CUdeviceptr allocate_on(CUctx_st& device, std::size_t bytes, Owned owned) {
  const CUdeviceptr address = address_of(device.memory.allocate(bytes));
  require(address != 0, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
  state().allocations[address] = std::move(owned);
  return address;
}

const Owned& owned_at(CUdeviceptr address) {
  require(state().allocations.contains(address), CUDA_ERROR_INVALID_HANDLE, "this is no allocation");
  return state().allocations.at(address);
}

void release(CUdeviceptr address) {
  for (CUctx_st& device : state().devices) device.memory.release(pointer_to(address));
  state().allocations.erase(address);
}

}  // namespace

void add_memory_calls(cuda::Driver& table) {
  table.pool_create = call([](CUmemoryPool* pool, const CUmemPoolProps* properties) {
    require(state().installation.has_pools, CUDA_ERROR_NOT_SUPPORTED, "the device has no memory pools");
    *pool = &state().pools.emplace_back(CUmemPoolHandle_st{&device_at(properties->location.id)});
  });
  table.pool_set_attribute = call([](CUmemoryPool, CUmemPool_attribute, void*) {});
  table.pool_trim = call([](CUmemoryPool, std::size_t) {});
  table.allocate_from_pool = call([](CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool, CUstream stream) {
    check_safety(stream);
    *address = allocate_on(*pool->context, bytes, {true, current().streams.capture_of(stream)});
    enqueue_transfer(stream, 0, *address);
  });
  table.allocate = call([](CUdeviceptr* address, std::size_t bytes) { *address = allocate_on(current(), bytes, {}); });
  table.allocate_on_host = call([](void** pointer, std::size_t bytes, unsigned flags) {
    require(flags == CU_MEMHOSTALLOC_DEVICEMAP, CUDA_ERROR_NOT_SUPPORTED, "the emulator has only mapped host memory");
    *pointer = current().memory.allocate(bytes);  // Here the host can reach all of a device's memory.
    require(*pointer != nullptr, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
  });
  table.free_in_order = call([](CUdeviceptr address, CUstream stream) {
    check_safety(stream);
    const std::uint64_t capture = current().streams.capture_of(stream);
    require(owned_at(address).is_pooled && (capture == 0 || capture == owned_at(address).capture),
            CUDA_ERROR_INVALID_HANDLE, "the memory is not of a pool, or is freed in a capture that does not own it");
    enqueue_transfer(stream, 0, address);
    release(address);
  });
  table.free = call([](CUdeviceptr address) {
    owned_at(address);
    note_use(address, &History::write, current().streams.finished());
    release(address);
  });
}

void add_transfer_calls(cuda::Driver& table) {
  table.copy_to_device = call([](CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
    if (enqueue_transfer(stream, 0, to)) std::memcpy(device_bytes(to, bytes), host_bytes(from), bytes);
  });
  table.copy_to_host = call([](void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    if (enqueue_transfer(stream, from, 0)) std::memcpy(host_bytes(to), device_bytes(from, bytes), bytes);
  });
  table.copy_on_device = call([](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    require(to + bytes <= from || from + bytes <= to, CUDA_ERROR_INVALID_VALUE, "the two sides of a copy overlap");
    if (enqueue_transfer(stream, from, to)) std::memcpy(device_bytes(to, bytes), device_bytes(from, bytes), bytes);
  });
  table.set_bytes = call([](CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
    if (enqueue_transfer(stream, 0, to)) std::memset(device_bytes(to, bytes), value, bytes);
  });
}

}  // namespace ricci::emulator
