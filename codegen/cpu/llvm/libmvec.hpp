// Calls to glibc's vector functions, on x86-64. They are within 4 ulps.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/cpu/llvm/value.hpp"

namespace ricci::cpu {

/// All that kernels call, for vectors of this width.
std::vector<std::string> libmvec_symbols(std::int64_t vector_bytes);

/// A call of one argument that works in `type`, and is defined in its first `count` lanes. Nothing if libmvec does not
/// help with it.
std::optional<Value> call_libmvec(Builder& builder, ir::Function function, DType type, const Value& argument,
                                  unsigned count, std::int64_t vector_bytes);

}  // namespace ricci::cpu
