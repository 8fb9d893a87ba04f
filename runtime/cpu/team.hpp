#pragma once

#include <functional>

#include "runtime/cpu/module.hpp"

namespace ricci::cpu {

/// As `Kernels::run_team`, but also right in a forked process. There are at least two threads, and `work` throws
/// nothing.
void call_on_team(const Kernels& kernels, int threads, const std::function<void()>& work);

}  // namespace ricci::cpu
