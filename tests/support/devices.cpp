#include "tests/support/devices.hpp"

#include <set>
#include <string>

#include "ricci/error.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {

Device cpu_device() {
  if (!RICCI_HAS_CPU) skip("Ricci was built without LLVM");
  return Device::cpu();
}

Device cuda_device() {
  if (!RICCI_HAS_CUDA) skip("Ricci was built without CUDA");
  return Device::cuda(0);
}

std::vector<Device> cuda_devices() {
  std::vector<Device> devices = {cuda_device()};
  std::set<std::string> targets = {devices[0].target()};
  try {
    for (int index = 1;; ++index) {
      if (targets.insert(Device::cuda(index).target()).second) devices.push_back(Device::cuda(index));
    }
  } catch (const Error&) {
    return devices;
  }
}

bool emulated() { return RICCI_HAS_CUDA && Device::cuda(0).name().starts_with("Emulated"); }

}  // namespace ricci::test
