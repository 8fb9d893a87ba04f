#pragma once

#include <cstdint>

#include "ricci/device.hpp"

namespace ricci::runtime {

/// In bytes, whether free or not.
std::int64_t total_memory(Device device);

}  // namespace ricci::runtime
