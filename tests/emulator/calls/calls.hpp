// Each of these fills in one part of the driver's table.
#pragma once

#include "runtime/cuda/driver/driver.hpp"

namespace ricci::emulator {

void add_device_calls(cuda::Driver& table);
void add_context_calls(cuda::Driver& table);
void add_ordering_calls(cuda::Driver& table);
void add_memory_calls(cuda::Driver& table);
void add_transfer_calls(cuda::Driver& table);
void add_kernel_calls(cuda::Driver& table);
void add_graph_calls(cuda::Driver& table);

}  // namespace ricci::emulator
