#pragma once

#include "runtime/recipe/device_calls.hpp"

namespace ricci::cuda {

extern const runtime::DeviceCalls device_calls;

}  // namespace ricci::cuda
