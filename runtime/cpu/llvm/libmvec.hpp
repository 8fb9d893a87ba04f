#pragma once

#include <map>
#include <string>

namespace ricci::cpu {

/// The addresses of the vector functions that kernels call, for every width. None unless the C library has them all,
/// which it does on x86-64 from glibc 2.35 on.
std::map<std::string, void*> libmvec_addresses();

}  // namespace ricci::cpu
