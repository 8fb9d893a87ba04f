// What the fuzz targets share. A target may refuse its input, but not by a crash or an internal error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "compiler/ir/types.hpp"
#include "ricci/error.hpp"
#include "ricci/spec.hpp"
#include "runtime/compile/build.hpp"

/// Defines libFuzzer's entry, as a function of `std::string_view input`.
#define RICCI_FUZZ_TARGET(function)                                                       \
  extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try { \
    function({reinterpret_cast<const char*>(data), size});                                \
    return 0;                                                                             \
  } catch (const ricci::Error& error) {                                                   \
    if (error.kind() == ricci::ErrorKind::internal) throw;                                \
    return 0;                                                                             \
  }

namespace ricci::fuzz {

inline const Options options{.target = "sm_90a"};

/// Every pass of the compiler, up to the kernels, with a short search whatever the input asks for.
inline void optimise(runtime::Problem problem) {
  problem.search = {.steps = 1000};
  runtime::make_draft(problem);
}

/// A type that the fuzzer can change by one byte of its input.
inline DType type_from(char byte) {
  return static_cast<DType>(static_cast<unsigned char>(byte) % ir::type_table.size());
}

}  // namespace ricci::fuzz
