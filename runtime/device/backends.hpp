// The only way from the rest of the runtime to a back end.
#pragma once

#include <string_view>

#include "runtime/recipe/backend.hpp"

namespace ricci::runtime {

const Backend& backend_for(std::string_view target);
const Backend& backend_of(Device device);

inline const DeviceCalls& calls_of(Device device) { return *backend_of(device).devices; }

/// Whether the host can touch the device's memory.
inline bool is_host(Device device) { return calls_of(device).is_host; }

/// Whether the device is of the kind that a target's code runs on.
inline bool fits_target(Device device, std::string_view target) { return &backend_of(device) == &backend_for(target); }

}  // namespace ricci::runtime
