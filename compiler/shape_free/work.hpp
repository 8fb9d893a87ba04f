#pragma once

#include <array>
#include <vector>

#include "compiler/ir/lowered.hpp"
#include "compiler/shape_free/form.hpp"

namespace ricci::shape_free {

/// A tensor that a step reads or writes.
struct Operand {
  compiler::Location location{};
  DType type = DType::f32;
  std::int64_t alignment = 16;
};

/// One step of an einsum, or of the way to it.
struct Work {
  Operation operation = Operation::product;
  std::array<Operand, 3> tensors{};
  std::vector<Digit> digits{};

  bool has(std::size_t tensor) const {
    return tensor == result || operation == Operation::product || (tensor == left && operation != Operation::clear);
  }

  /// The elements of a tensor that it touches.
  double elements(std::size_t tensor) const;
  double bytes(std::size_t tensor) const {
    return elements(tensor) * static_cast<double>(size_of(tensors[tensor].type));
  }
  double bytes() const;
  double positions() const;

  /// `left`, unless the right factor has more elements.
  std::size_t larger_factor() const { return elements(right) > elements(left) ? right : left; }
};

/// Puts the digits in the result's order in memory, then the summed ones in the larger factor's, and merges those that
/// every tensor allows.
void tidy(Work& work);

}  // namespace ricci::shape_free
