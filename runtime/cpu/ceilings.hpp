#pragma once

#include <functional>

#include "runtime/recipe/backend.hpp"

namespace ricci::cpu {

double seconds_for(const std::function<void()>& work);

/// Times the clock of this core, and a copy that touches so many bytes on so many threads.
runtime::Ceilings measure_ceilings(double bytes, int threads);

}  // namespace ricci::cpu
