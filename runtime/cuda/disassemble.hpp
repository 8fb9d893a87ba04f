#pragma once

#include <string>
#include <string_view>

namespace ricci::cuda {

/// The machine code of a cubin as text, by `nvdisasm` from the path.
std::string disassemble(std::string_view cubin);

}  // namespace ricci::cuda
