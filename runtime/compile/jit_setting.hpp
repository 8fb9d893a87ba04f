#pragma once

#include <cstdint>

#include "runtime/base/environment.hpp"

namespace ricci::runtime {

/// Where $RICCI_JIT lets a plan come from, if it is not precompiled.
enum class Jit : std::uint8_t {
  on,      ///< The automatic cache, or the compiler.
  off,     ///< The automatic cache.
  strict,  ///< Nowhere.
};

inline Jit jit_setting() {
  if (environment("RICCI_JIT") == "strict") return Jit::strict;
  return is_on("RICCI_JIT", true) ? Jit::on : Jit::off;
}

}  // namespace ricci::runtime
