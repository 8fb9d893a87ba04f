#pragma once

#include <map>
#include <string>

namespace ricci::cpu {

/// The address of every scalar function that a kernel may call.
std::map<std::string, void*> library_symbols();

}  // namespace ricci::cpu
