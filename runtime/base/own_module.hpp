#pragma once

namespace ricci::runtime {

/// Loads one of Ricci's modules, from beside the library or program that holds this function. It is never closed, since
/// plans with static lifetime hold its code until the process ends. Null if that fails, and `dlerror` then says why.
void* open_own_module(const char* file);

}  // namespace ricci::runtime
