#include "ricci/device.hpp"

#include <charconv>

#include "compiler/support/fail.hpp"
#include "runtime/device/backends.hpp"

namespace ricci {
namespace {

void finish(Device device, std::optional<Stream> stream) {
  runtime::calls_of(device).synchronize(device.index(), stream);
  runtime::calls_of(device).report_faults(device.index());
}

}  // namespace

std::string Device::name() const { return runtime::calls_of(*this).name(index_); }
std::string Device::target() const { return runtime::calls_of(*this).target(index_); }
std::int64_t Device::total_memory() const { return runtime::calls_of(*this).total_memory(index_); }
std::string Device::uuid() const { return runtime::calls_of(*this).uuid(index_); }
std::string Device::pci_address() const { return runtime::calls_of(*this).pci_address(index_); }

std::string to_string(Device device) { return runtime::calls_of(device).label(device.index()); }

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

bool is_idle(Device device, Stream stream) { return runtime::calls_of(device).is_idle(device.index(), stream); }

void with_context(Device device, const std::function<void()>& work) {
  runtime::calls_of(device).in_context(device.index(), work);
}

}  // namespace ricci
