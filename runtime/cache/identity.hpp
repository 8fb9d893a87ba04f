#pragma once

#include <string>
#include <string_view>

namespace ricci::runtime {

/// Changes whenever the code that makes this target's plans does. For the CPU, it loads the module, and changes with
/// the processor and with LLVM too.
const std::string& builder_identity(std::string_view target);

/// Changes whenever the headers that CUDA kernels include do.
const std::string& kernel_library_identity();

}  // namespace ricci::runtime
