#include "runtime/cuda/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "runtime/cuda/driver/api.hpp"

namespace ricci {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it takes the lambdas' bodies for the initialiser.
constinit const runtime::DeviceCalls cuda::device_calls = {
    .is_host = false,
    .dlpack_type = 2,  // kDLCUDA
    .label = [](int device) { return fmt::format("cuda:{}", device); },
    .name = [](int device) { return describe(device).name; },
    .target = [](int device) { return describe(device).target; },
    .total_memory = [](int device) { return describe(device).total_memory; },
    .uuid =
        [](int device) {
          return fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(describe(device).uuid)), ""));
        },
    .pci_address = [](int device) { return describe(device).pci_address; },
    .in_context = in_context,
    .context_number = context_number,
    .synchronize = synchronize,
    .is_idle = is_idle,
    .is_capturing = is_capturing,
    .measure_seconds = measure_seconds,
    .host_threads = [](int) { return 1; },
    .share_out = nullptr,
    .report_faults = report_faults,
    .allocate = allocate,
    .workspace_allocator = pool_allocator,
    .clear = clear,
    .copy_bytes = copy_bytes};

Device Device::cuda(int index) {
  cuda::describe(index);
  return {DeviceKind::cuda, index};
}

Device Device::best() {
  const std::optional<int> index = cuda::preferred_device();
  return index ? Device(DeviceKind::cuda, *index) : cpu();
}

std::vector<Device> Device::gpus() {
  const std::vector<int> indices = cuda::usable_devices();
  std::vector<Device> devices;
  devices.reserve(indices.size());
  for (const int index : indices) devices.push_back({DeviceKind::cuda, index});
  return devices;
}

}  // namespace ricci
