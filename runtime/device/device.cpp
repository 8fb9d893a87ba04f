#include "ricci/device.hpp"

#include <fmt/format.h>

#include <charconv>
#include <span>

#include "compiler/support/fail.hpp"
#include "runtime/cpu/host.hpp"
#include "runtime/cuda/driver/api.hpp"

namespace ricci {
namespace {

void finish(Device device, std::optional<Stream> stream) {
  if (device.kind() != DeviceKind::cuda) return;
  cuda::synchronize(device.index(), stream);
  cuda::report_faults(device.index());
}

}  // namespace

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

std::string Device::name() const { return kind_ == DeviceKind::cpu ? cpu::host_name() : cuda::describe(index_).name; }

std::string Device::target() const { return kind_ == DeviceKind::cpu ? "cpu" : cuda::describe(index_).target; }

std::int64_t Device::total_memory() const {
  return kind_ == DeviceKind::cpu ? cpu::total_memory() : cuda::describe(index_).total_memory;
}

std::string Device::uuid() const {
  if (kind_ == DeviceKind::cpu) return {};
  return fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(cuda::describe(index_).uuid)), ""));
}

std::string Device::pci_address() const { return kind_ == DeviceKind::cpu ? "" : cuda::describe(index_).pci_address; }

std::string to_string(Device device) {
  return device.kind() == DeviceKind::cpu ? "cpu" : fmt::format("cuda:{}", device.index());
}

Device parse_device(std::string_view text) {
  if (text == "auto") return Device::best();
  if (text == "cpu") return Device::cpu();
  if (text == "cuda") return Device::cuda();
  if (constexpr std::string_view prefix = "cuda:"; text.starts_with(prefix)) {
    int index = 0;
    const char* end = text.data() + text.size();
    const auto [stop, status] = std::from_chars(text.data() + prefix.size(), end, index);
    if (status == std::errc() && stop == end && index >= 0) return Device::cuda(index);
  }
  fail(ErrorKind::argument, "unknown device '{}': use auto, cpu, cuda or cuda:N", text);
}

void synchronize(Device device) { finish(device, std::nullopt); }

void synchronize(Device device, Stream stream) { finish(device, stream); }

bool is_idle(Device device, Stream stream) {
  return device.kind() == DeviceKind::cpu || cuda::is_idle(device.index(), stream);
}

void with_context(Device device, const std::function<void()>& work) {
  if (device.kind() == DeviceKind::cpu) {
    work();
  } else {
    cuda::in_context(device.index(), work);
  }
}

}  // namespace ricci
