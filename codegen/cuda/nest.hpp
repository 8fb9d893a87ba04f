#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/cuda/walk.hpp"
#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cuda {

/// A tensor as one routine sees it.
struct Operand {
  std::string pointer{};  ///< Its name among the routine's arguments.
  codegen::Argument argument{};
  DType type = DType::f32;
  std::int64_t alignment = 16;
  std::int64_t start = 0;  ///< The offset of the point (0, ..., 0).
  PerAxis strides{};
  Axes order{};  ///< The axes that it varies on, fastest first.

  std::int64_t element_bytes() const { return static_cast<std::int64_t>(ricci::size_of(type)); }
};

/// The form of kernel that the families take: output = finish(combine over `summed` of term(inputs)).
struct Nest {
  std::string text{};  ///< The kernel, printed.
  PerAxis extents{};
  Axes parallel{};  ///< In the output's memory order.
  Axes summed{};
  std::vector<Operand> inputs{};
  Operand output{};
  std::optional<ir::Function> combiner{};  ///< Set if there is a sum.
  ir::Scalar term{};
  ir::Scalar finish{};  ///< Of `ir::Reduced`, which stands for the term itself if there is no sum.
};

Nest make_nest(const ir::Kernel& kernel);

/// The nest of the canonical kernel that does the same work. Of `nest` it needs the extents, the operands, and the
/// scalar expressions with their summed axes. Other axes that no operand varies on are dropped.
Nest canonical(const Nest& nest);

/// The bytes in the elements that an operand has.
double bytes_of(const Operand& operand, const PerAxis& extents);

/// The input with the most bytes; the output if there is no input.
const Operand& largest_input(const Nest& nest);

/// `axes` in the operand's memory order, and after them those that it does not vary on.
Axes ordered_as(const Operand& operand, const Axes& axes);

/// The most elements, up to `most`, that one instruction can move along `axis`, wherever a multiple of that many
/// starts.
std::int64_t access_width(const Operand& operand, const PerAxis& extents, ir::AxisId axis, std::int64_t most = 16);

/// Whether offsets and counts may pass what a 32-bit index holds.
bool needs_wide_index(const Nest& nest);

}  // namespace ricci::cuda
