#pragma once

#include "runtime/recipe/device_calls.hpp"

namespace ricci::cpu {

extern const runtime::DeviceCalls device_calls;

}  // namespace ricci::cpu
