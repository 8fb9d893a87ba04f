#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ricci/dtype.hpp"

namespace ricci::ir {

/// The mistakes that only a run can find.
struct Checks {
  /// An integer scalar that adapts to a narrower type must fit it.
  struct Fit {
    std::size_t scalar = 0;  ///< Among those of the request.
    DType type = DType::i64;
  };

  std::vector<Fit> fits{};

  /// The message for each code that `require` may write, from code 1 up.
  std::vector<std::string> faults{};

  /// If so, a name that is both an input and an output must be one tensor, since some of it may not be written.
  bool assigns_parts = false;
};

}  // namespace ricci::ir
