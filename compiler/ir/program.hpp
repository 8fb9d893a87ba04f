#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "compiler/ir/index.hpp"
#include "compiler/ir/scalar.hpp"
#include "ricci/spec.hpp"

namespace ricci::ir {

/// The position of a tensor in its program.
using TensorId = std::size_t;

enum class Role : std::uint8_t { input, output, temporary };

struct Tensor {
  std::string name{};
  Role role = Role::temporary;
  std::size_t position = 0;  ///< Among the tensors of its role.
  DType type = DType::f32;
  std::vector<Extent> shape{};
  Strides strides{};  ///< One for each axis. A temporary has none until its layout is chosen.
  std::size_t alignment = 16;
};

struct Axis {
  std::string name{};
  Extent extent{};
};

/// `constant` plus multiples of the positions on some axes. It lists only the axes that it uses, since a network's one
/// definition may have thousands.
struct Subscript {
  struct Term {
    AxisId axis = 0;
    std::int64_t coefficient = 1;
  };

  std::vector<Term> terms{};
  std::int64_t constant = 0;
};

/// An element of a tensor. Transposes, diagonals and broadcasts are all in the subscripts, and move no data.
struct Load {
  TensorId tensor = 0;
  std::vector<Subscript> subscripts{};
};

/// At each position on the first `rank` axes, combines `body` over the other axes, casts that to the type of `result`,
/// and stores it.
struct Definition {
  TensorId result = 0;
  std::vector<Axis> axes{};
  std::size_t rank = 0;
  Function combiner = Function::add;
  std::vector<Load> loads{};
  Scalar body{};
};

/// A DAG of definitions, in the order in which they run. Each tensor is defined at most once.
struct Program {
  std::vector<Tensor> tensors{};
  std::vector<Definition> definitions{};
};

std::vector<AxisId> output_axes(const Definition& definition);
std::vector<AxisId> reduced_axes(const Definition& definition);

/// The element whose subscripts are these axes.
Load element(TensorId tensor, const std::vector<AxisId>& axes);

/// Where an element lies in its tensor, which must have a layout.
Affine offset_of(const Program& program, const Definition& definition, const Load& load);

/// The tensor's size if it had no gaps.
std::int64_t dense_bytes(const Tensor& tensor);

Spec spec_of(const Tensor& tensor);

/// Throws an internal error unless the program is well formed and no load can leave its tensor.
void verify(const Program& program);

/// One line: "t0[i,k] = sum[j](in0[i,j] * in1[j,k])".
std::string to_string(const Program& program, const Definition& definition);

/// A line for each tensor, and then one for each definition.
std::string to_string(const Program& program);

}  // namespace ricci::ir
