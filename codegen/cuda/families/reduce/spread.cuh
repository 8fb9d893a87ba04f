// A sum of squared deviations from a centre that is not yet known: see compiler/analysis/online.hpp.
#pragma once

#include "math_basic.cuh"

namespace ricci {

/// Its pivot follows the mean, so that little cancels when it moves.
template <class T>
class Spread {
 public:
  /// Any of the values will do.
  RICCI_DEVICE void start_at(T value) { pivot_ = value; }

  RICCI_DEVICE void take(T value) {
    const T deviation = value - pivot_;
    count_ += 1;
    sum_ += deviation;
    squares_ = ptx::fma(deviation, deviation, squares_);
  }

  RICCI_DEVICE void centre() {
    if (count_ == 0) return;
    const auto count = static_cast<T>(count_);
    const T mean = pivot_ + sum_ * ptx::rough_reciprocal(count);
    squares_ = squares_about(mean);
    sum_ = ptx::fma(count, pivot_ - mean, sum_);
    pivot_ = mean;
  }

  RICCI_DEVICE T squares_about(T centre) const {
    const T move = centre - pivot_;
    const T squares = ptx::fma(move, ptx::fma(static_cast<T>(count_), move, -2 * sum_), squares_);
    if (count_ == 0) return 0;
    return is_true(math::isinf(squares_)) && is_true(math::isfinite(centre)) ? squares_ : math::max(squares, T{0});
  }

 private:
  Count count_ = 0;
  T pivot_ = 0;
  T sum_ = 0;
  T squares_ = 0;
};

}  // namespace ricci
