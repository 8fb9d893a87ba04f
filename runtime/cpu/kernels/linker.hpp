// Puts a kernel's object file in memory, ready to run. It needs no LLVM, so neither does a precompiled plan.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/cpu/module.hpp"

namespace ricci::cpu {

/// Null for a name that is not known.
using FindSymbol = std::function<void*(const std::string& name)>;

/// Throws a device error unless the object is position-independent ELF for this architecture, with that function.
std::unique_ptr<Code> link_object(std::string_view object, std::string_view name, const FindSymbol& find_symbol);

}  // namespace ricci::cpu
