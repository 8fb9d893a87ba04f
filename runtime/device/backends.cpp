#include "runtime/device/backends.hpp"

#include <algorithm>
#include <array>

#include "runtime/cpu/backend.hpp"
#include "runtime/cuda/backend.hpp"

namespace ricci::runtime {
namespace {

/// In the order of `DeviceKind`. The last serves every target that is left, if only to refuse it.
constexpr std::array backends = {&cpu::backend, &cuda::backend};

}  // namespace

const Backend& backend_for(std::string_view target) {
  return **std::ranges::find_if(backends, [&](const Backend* backend) { return backend->serves(target); });
}

const Backend& backend_of(Device device) { return *backends.at(static_cast<std::size_t>(device.kind())); }

}  // namespace ricci::runtime
