#pragma once

#include <cstdint>
#include <span>

#include "codegen/implementation.hpp"

namespace ricci::cpu {

using Entry = void(void* const* arguments, std::int64_t task, void* local);

/// As `Function::run`. Inside a parallel region of the caller's, OpenMP's rules on nesting decide the threads.
void run_tasks(Entry* entry, std::span<void* const> arguments, const codegen::Geometry& geometry, int threads);

}  // namespace ricci::cpu
