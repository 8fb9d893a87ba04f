#include <bit>
#include <exception>

#include "runtime/base/tensor_state.hpp"
#include "runtime/cuda/driver/allocation.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/block.hpp"
#include "runtime/cuda/driver/context.hpp"
#include "runtime/cuda/driver/driver.hpp"

namespace ricci::cuda {
namespace {

CUresult start_copy(const Tensor::State& from, const Tensor::State& to, CUstream stream) {
  const std::size_t bytes = from.addresses.bytes();
  if (from.memory.device == Device::cpu()) {
    return driver().copy_to_device(to.addresses.begin, from.first_byte(), bytes, stream);
  }
  if (to.memory.device == Device::cpu()) {
    return driver().copy_to_host(to.first_byte(), from.addresses.begin, bytes, stream);
  }
  return driver().copy_on_device(to.addresses.begin, from.addresses.begin, bytes, stream);
}

class PoolAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device device, Stream stream) override {
    const DeviceScope scope(device.index());
    return std::bit_cast<void*>(allocate_memory(device.index(), bytes, scope.queue(stream)));
  }

  void deallocate(void* memory, std::size_t, Device device, Stream stream) noexcept override {
    try {
      const DeviceScope scope(device.index());
      free_memory(device.index(), std::bit_cast<CUdeviceptr>(memory), scope.queue(stream));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The context has failed, and the memory has gone with it.
    }
  }
};

}  // namespace

Allocator& pool_allocator() {
  static auto& allocator = *new PoolAllocator;  // Outlives the user's static objects.
  return allocator;
}

runtime::Allocated allocate(int device, std::int64_t bytes, Stream stream) {
  const DeviceScope scope(device);
  const auto allocation = std::make_shared<Allocation>(device, bytes, scope.queue(stream));
  return {{allocation, std::bit_cast<void*>(allocation->address())}, allocation.get()};
}

void clear(const Tensor& tensor, Stream stream) {
  const DeviceScope scope(tensor.device().index());
  const Queue queue = scope.queue(stream);
  const runtime::Addresses range = tensor.state().addresses;
  in_order(queue, {}, {&tensor, 1},
           [&] { check(driver().set_bytes(range.begin, 0, range.bytes(), queue.stream), "clear memory"); });
}

void copy_bytes(const Tensor& source, const Tensor& destination, Stream stream) {
  const Device device = source.device() == Device::cpu() ? destination.device() : source.device();
  const DeviceScope scope(device.index());
  const Queue queue = scope.queue(stream);
  in_order(queue, {&source, 1}, {&destination, 1},
           [&] { check(start_copy(source.state(), destination.state(), queue.stream), "copy memory"); });
}

}  // namespace ricci::cuda
