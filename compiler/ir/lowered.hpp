#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compiler/ir/checks.hpp"
#include "compiler/ir/kernel.hpp"
#include "compiler/ir/loop.hpp"
#include "ricci/order.hpp"
#include "ricci/spec.hpp"

namespace ricci::compiler {

/// Where a kernel's buffer lies when the plan runs.
struct Location {
  /// Stored plans hold these values.
  enum class Region : std::uint8_t {
    input = 0,
    output = 1,
    workspace = 2,
    scalar = 3,  ///< One word of the run's scalars, which take one each, in order, or two if they are complex.
    fault = 4,   ///< Where `require` writes.
    extent = 5,  ///< The value of a parameter.
    number = 6,  ///< The offset itself.
    blocks = 7,  ///< The number of blocks, or of tasks, that the launch has.
  };

  Region region = Region::workspace;
  std::size_t tensor = 0;   ///< Which input, output, word, parameter, or slot of the workspace.
  std::int64_t offset = 0;  ///< In bytes; a multiple of `workspace_alignment` in the workspace.

  bool operator==(const Location&) const = default;
};

inline constexpr std::int64_t workspace_alignment = 256;

/// No machine has room for a larger temporary, and under this bound the workspace's offsets cannot overflow.
inline constexpr std::int64_t max_temporary_bytes = std::int64_t{1} << 48;

struct Step {
  ir::Kernel kernel{};
  std::vector<Location> buffers{};  ///< One for each of the kernel's buffers: those it reads, then those it writes.
  std::string description{};  ///< In the user's labels, for reports only: "t0[i,k] = sum[j](in0[i,j] * in1[j,k])".
  std::vector<std::string> elided{};        ///< Likewise: "the permutation of in0".
  std::vector<std::string> statements{};    ///< Those that it comes from.
  std::vector<std::string> axis_names{};    ///< One for each of the kernel's axes.
  std::vector<std::string> buffer_names{};  ///< One for each of its buffers.
};

struct Layout {
  std::vector<ir::Size> shape{};
  std::vector<ir::Size> strides{};
};

/// In a plan with parameters, all that has one typical offset in the workspace shares a slot, which has room for the
/// largest of them. A run lays the slots end to end. This lists the bytes of each slot's tenants, by that offset.
using WorkspaceSlots = std::map<std::int64_t, std::vector<ir::Size>>;

/// A dynamic axis of an einsum's output, which a run may work through a slice at a time.
struct DynamicCut {
  std::size_t whole = 0;          ///< The parameter that is its extent.
  std::size_t slice = 0;          ///< The one that the kernels take for it.
  std::vector<ir::Size> moves{};  ///< The bytes from one position to the next, in each input and then in the output.
};

/// How a run's sizes follow from the parameters. It is empty if there are none.
struct Dynamics {
  std::vector<ir::Parameter> parameters{};
  std::vector<Layout> inputs{};
  std::vector<Layout> outputs{};
  WorkspaceSlots slots{};
  std::vector<DynamicCut> cuts{};
};

/// An expression as canonical kernels, to be run in order.
struct Lowered {
  std::vector<Spec> outputs{};
  std::vector<Step> steps{};  ///< Empty if the outputs have no elements.
  std::int64_t workspace_bytes = 0;
  ir::Checks checks{};
  Dynamics dynamics{};
  std::vector<Loop> loops{};  ///< In order.
  Order order{};              ///< Of an einsum.
};

}  // namespace ricci::compiler
