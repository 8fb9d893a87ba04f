#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.hpp"
#include "ricci/expression.hpp"
#include "ricci/spec.hpp"

namespace ricci::compiler {

/// What the optimiser knows of the machine. A step costs the larger of its arithmetic and its traffic, plus a launch.
struct CostModel {
  double flops_per_second = 1e12;
  double bytes_per_second = 1e11;
  double launch_seconds = 1e-6;
};

/// Everything but the expression that decides the kernels.
struct Request {
  std::vector<Spec> inputs{};
  std::vector<Spec> outputs{};  ///< Empty for the default: row-major, in the result's type.
  std::optional<DType> dtype{};
  bool outputs_alias_inputs = false;
  std::int64_t memory_limit = INT64_MAX;
};

/// Where a kernel's buffer lies when the plan runs.
struct Location {
  enum class Region : std::uint8_t { input, output, workspace };

  Region region = Region::workspace;
  std::size_t tensor = 0;   ///< Which input or output.
  std::int64_t offset = 0;  ///< In bytes; a multiple of `workspace_alignment` in the workspace.

  bool operator==(const Location&) const = default;
};

inline constexpr std::int64_t workspace_alignment = 256;

struct Step {
  ir::Kernel kernel{};
  std::vector<Location> buffers{};  ///< One for each of the kernel's buffers.
  std::string description{};        ///< In the user's own labels, for reports only: "t0[i,k] = in0[i,j] * in1[j,k]".
};

/// An expression as canonical kernels, to be run in order.
struct Lowered {
  std::vector<Spec> outputs{};
  std::vector<Step> steps{};  ///< Empty if the outputs have no elements.
  std::int64_t workspace_bytes = 0;
};

/// The machine's rates for arithmetic in one type.
using CostModelFor = std::function<CostModel(DType)>;

/// The whole way from text to kernels. Throws for the user's mistakes, and if no order fits the memory limit.
Lowered lower_expression(Expression expression, const Request& request, const CostModelFor& costs);

}  // namespace ricci::compiler
