#pragma once

#include <string>

namespace ricci::runtime {

/// Changes whenever Ricci's code or its kernel library does.
const std::string& build_identity();

/// The same for the CPU module, with the processor and the version of LLVM. It loads the module.
const std::string& cpu_identity();

}  // namespace ricci::runtime
