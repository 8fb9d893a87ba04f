#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ricci/spec.hpp"

namespace ricci::compiler {

/// Everything but the expression that decides the kernels.
struct Request {
  std::vector<Spec> inputs{};
  std::vector<Spec> outputs{};  ///< Empty for the default: row-major, in the result's type.
  std::optional<DType> dtype{};
  bool outputs_alias_inputs = false;
  std::int64_t memory_limit = INT64_MAX;
};

}  // namespace ricci::compiler
