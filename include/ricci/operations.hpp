// Tensor operations as plain calls, for programs that would rather not build strings. Each is compiled on first use, as
// `ricci::run` is, and takes its stream and precision from its `Options`.
//
// A term whose scale factor is 0 is 0, and its tensors are never read. Other values of a factor share one plan. A
// destination may overlap any operand.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ricci/binding.hpp"
#include "ricci/options.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {

// clang-format off
/// A function of one element, as in index statements. New ones are only ever appended.
enum class Unary : std::uint8_t {
  identity, abs, abs2, neg, sign, rcp, conj, real, imag, arg,
  sqrt, rsqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p,
  sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh,
  ceil, floor, trunc, round, rint, lround, llround,
  erf, erfc, isnan, isinf, isfinite,
  relu, sigmoid, gelu, swish, mish, softplus, softsign,
};

/// An operator or a function of two elements, as in index statements. New ones are only ever appended.
enum class Binary : std::uint8_t {
  add, multiply, subtract, divide, floor_divide, modulo,
  less, less_equal, greater, greater_equal, equal, not_equal,
  complex, min, max, copysign, pow, hypot, atan2, fmod, remainder,
};
// clang-format on

/// A way to combine any number of elements. New ones are only ever appended.
enum class Combiner : std::uint8_t { sum, product, max, min };

/// Which of an element's neighbours along an axis: the one before it, or the one after.
enum class Side : std::uint8_t { left, right };

/// A tensor that is read: `{a, "mk"}`, or `{a, "mk", Unary::conj}`. It has one letter for each axis. A repeated letter
/// takes the diagonal, and an axis of extent 1 stretches.
struct Operand {
  Operand(Tensor read, std::string letters, Unary function = Unary::identity)
      : tensor(std::move(read)), labels(std::move(letters)), op(function) {}

  Tensor tensor;
  std::string labels;
  Unary op;  ///< Applied to each element as it is read.
};

/// A tensor that is written: `{d, "mn"}`. Its letters are distinct. The result repeats along those that no operand has.
struct Destination {
  Destination(Tensor written, std::string letters) : tensor(std::move(written)), labels(std::move(letters)) {}

  Tensor tensor;
  std::string labels;
};

/// B = alpha op(A).
void permute(Number alpha, const Operand& a, const Destination& b, const Options& options = {});

/// D = f(alpha op(A), gamma op(C)).
void elementwise(Number alpha, const Operand& a, Combiner f, Number gamma, const Operand& c, const Destination& d,
                 const Options& options = {});

/// D = g(f(alpha op(A), beta op(B)), gamma op(C)).
void elementwise(Number alpha, const Operand& a, Combiner f, Number beta, const Operand& b, Combiner g, Number gamma,
                 const Operand& c, const Destination& d, const Options& options = {});

/// D = alpha combiner(op(A)) + beta op(C), over the labels of A that D lacks.
void reduce(Number alpha, Combiner combiner, const Operand& a, Number beta, const Operand& c, const Destination& d,
            const Options& options = {});

/// The same with no C.
void reduce(Number alpha, Combiner combiner, const Operand& a, const Destination& d, const Options& options = {});

/// D = alpha op(A) op(B) + beta op(C), summed over the labels of A and B that D lacks.
void contract(Number alpha, const Operand& a, const Operand& b, Number beta, const Operand& c, const Destination& d,
              const Options& options = {});

/// The same with no C.
void contract(Number alpha, const Operand& a, const Operand& b, const Destination& d, const Options& options = {});

/// D = op(A) op(B), with nothing summed.
void outer(const Operand& a, const Operand& b, const Destination& d, const Options& options = {});

/// D = op(A), summed along the diagonal of each repeated label that D lacks.
void trace(const Operand& a, const Destination& d, const Options& options = {});

/// Each element of D is `f(x, y)`, where x is that of op(A) and y is its neighbour on one side along the axis with the
/// label `along`. Where there is no such neighbour, it is x.
void adjacent_difference(const Operand& a, const std::string& along, const Destination& d, Side side = Side::left,
                         Binary f = Binary::subtract, const Options& options = {});

// These name axes by number, as NumPy does; a negative one counts from the end. A new tensor is row-major, and has the
// operands' promoted type.

/// Has the axes of A, then those of B.
Tensor outer(const Tensor& a, const Tensor& b, const Options& options = {});

/// Sums along the diagonal of two axes of one extent.
Tensor trace(const Tensor& a, std::int64_t first_axis = 0, std::int64_t second_axis = 1, const Options& options = {});

/// Sums over the last `count` axes of A and the first `count` of B. Has the other axes of A, then those of B.
Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t count = 2, const Options& options = {});

/// Sums over these pairs of axes.
Tensor tensordot(const Tensor& a, const Tensor& b, const std::vector<std::int64_t>& a_axes,
                 const std::vector<std::int64_t>& b_axes, const Options& options = {});

/// The same two, into D.
void tensordot_into(const Tensor& a, const Tensor& b, std::int64_t count, const Tensor& d, const Options& options = {});
void tensordot_into(const Tensor& a, const Tensor& b, const std::vector<std::int64_t>& a_axes,
                    const std::vector<std::int64_t>& b_axes, const Tensor& d, const Options& options = {});

}  // namespace ricci
#pragma GCC visibility pop
