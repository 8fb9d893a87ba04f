// Storing a value once for each element that it reads, however many windows of a convolution hold that element.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "codegen/cuda/nest/nest.hpp"

namespace ricci::cuda {

/// The axes that a value depends on only through sums whose ranges overlap, such as `2*y + r`.
Axes sliding_axes(const ir::Kernel& kernel, const ir::Scalar& value);

/// A dense table of a value, with one axis for each such sum, and one for each other axis.
class Table {
 public:
  /// A sum lies where the first of its axes does in `order`, which has the fastest first.
  Table(const ir::Kernel& kernel, ir::Scalar value, const Axes& order);

  ir::Size bytes() const;

  /// The kernel that fills it, at some offset in scratch memory.
  BoundKernel writer(BoundKernel bound, std::int64_t offset) const;

  /// Gives a kernel the load that stands for the value.
  ir::Scalar read(BoundKernel& bound, std::int64_t offset) const;

  struct Sum {
    ir::AxisId unit = 0;                           ///< An axis whose multiple is 1.
    std::map<ir::AxisId, std::int64_t> multiples;  ///< Of all its axes.
    std::int64_t least = 0;
    ir::Extent values{};
  };

 private:
  ir::Scalar value_;
  std::vector<Sum> sums_;
};

}  // namespace ricci::cuda
