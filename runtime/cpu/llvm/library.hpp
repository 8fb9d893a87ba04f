#pragma once

#include <map>
#include <string>

namespace ricci::cpu {

/// The address of every outside symbol that a kernel may use.
std::map<std::string, void*> library_symbols();

}  // namespace ricci::cpu
