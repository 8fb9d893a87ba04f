#pragma once

#include <llvm/Support/Error.h>

#include <string_view>
#include <utility>

#include "compiler/support/fail.hpp"

namespace ricci::cpu {

/// Turns a failure of LLVM's into a device error: "cannot `action`: ...".
inline void check(llvm::Error error, std::string_view action) {
  if (error) fail(ErrorKind::device, "cannot {}: {}", action, llvm::toString(std::move(error)));
}

template <class T>
T check(llvm::Expected<T> expected, std::string_view action) {
  check(expected.takeError(), action);
  return std::forward<T>(*expected);
}

}  // namespace ricci::cpu
