#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <memory>
#include "compiler/ir/checks.hpp"
#include "compiler/ir/index.hpp"
#include "compiler/ir/numerics.hpp"
#include "compiler/ir/scalar.hpp"
#include "ricci/spec.hpp"

namespace ricci::ir {

/// The position of a tensor in its program.
using TensorId = std::size_t;

/// A scalar is a tensor of rank 0, an i64 or an f64, that kernels take by value. A complex number is two of them. An
/// extent is such an i64 that holds a parameter.
enum class Role : std::uint8_t { input, scalar, extent, output, temporary };

constexpr bool is_taken_by_value(Role role) { return role == Role::scalar || role == Role::extent; }

struct Tensor {
  std::string name{};
  Role role = Role::temporary;
  std::size_t position = 0;  ///< Among the tensors of its role.
  DType type = DType::f32;
  std::vector<Extent> shape{};
  std::vector<Size> strides{};  ///< One for each axis. A temporary has none until its layout is chosen.
  std::size_t alignment = 16;
  std::shared_ptr<const Spec> constant{};  ///< Of an input whose nonzeros are known. A slice of it has another shape.
};

struct Axis {
  std::string name{};
  Extent extent{};
  std::int64_t label = 0;  ///< In an einsum, what a `Slice` calls it.
};

/// An element of a tensor. Transposes, diagonals and broadcasts are all in the subscripts, and move no data.
struct Load {
  TensorId tensor = 0;
  std::vector<Subscript> subscripts{};

  bool operator==(const Load&) const = default;
};

/// On bools, `sum` is "any" and `prod` is "all". `argmin` and `argmax` reduce one axis and give an i64. The others give
/// their body's type, which for `mean` and `logsumexp` is not an integer.
enum class Reduction : std::uint8_t { sum, prod, min, max, mean, logsumexp, argmin, argmax };

std::string_view name_of(Reduction reduction);

/// The function of one of the first four reductions. The others are rewritten in terms of those.
Function combiner_of(Reduction reduction);

/// At each position on the first `rank` axes, reduces `body` over the other axes, casts that to the type of `result`,
/// and stores it.
struct Definition {
  TensorId result = 0;
  std::vector<Axis> axes{};
  std::size_t rank = 0;
  Reduction reduction = Reduction::sum;
  std::vector<Load> loads{};
  Scalar body{};

  /// The element that a position stores, unless that has just its own axes: a subscript for each of the result's axes.
  /// They reach no element twice. Such a definition reduces nothing.
  std::vector<Subscript> placement{};

  /// If the placement reaches only a part of the result, the tensor that gives the other elements.
  std::optional<TensorId> base{};

  Numerics numerics{};

  /// The statement that it comes from, for reports: "line 2: y[i] = 2 * x[i]".
  std::shared_ptr<const std::string> statement{};
};

/// A DAG of definitions, in the order in which they run. Each tensor is defined at most once.
struct Program {
  std::vector<Tensor> tensors{};
  std::vector<Definition> definitions{};
  Checks checks{};
  std::vector<Parameter> parameters{};

  /// For statements, the number of the request's inputs. A further one stands for what an output holds before the run,
  /// and has that output's position plus this number.
  std::size_t given_inputs = 0;

  /// The result of each reduction and scan of the statements, in the order in which they end in the text.
  std::vector<TensorId> totals{};

  /// Whether a stored plan of revision 1 gives the text another meaning. See `compiler/first_revision.hpp`.
  bool is_revised = false;
};

std::vector<AxisId> output_axes(const Definition& definition);
std::vector<AxisId> reduced_axes(const Definition& definition);

/// Those of its loads, and its base. One may come several times.
std::vector<TensorId> tensors_read(const Definition& definition);

/// The element whose subscripts are these axes.
Load element(TensorId tensor, const std::vector<AxisId>& axes);

/// The element of its result that a position of the definition stores.
Load destination(const Definition& definition);

/// Where an element lies in its tensor, which must have a layout, for a load over this many axes. Dynamic
/// strides count as their typical values.
Affine offset_of(const Program& program, std::size_t axes, const Load& load);

/// The tensor's size if it had no gaps, or INT64_MAX if that is less.
std::int64_t dense_bytes(const Tensor& tensor);

Spec spec_of(const Tensor& tensor);

/// Throws an internal error unless the program is well formed and no plain load can leave its tensor.
void verify(const Program& program);

}  // namespace ricci::ir
