// Access to the tensors of a kernel.
//
// The generator describes each as a struct with:
//   Element     its type
//   data        its first element, given the kernel's arguments
//   offset      the offset of a point, in elements
//   width       how many neighbouring elements one instruction moves
//   alignment   of each such access, in bytes
//   step        the offset from one item of a thread's vector to the next; 1 if the width is more than 1
#pragma once

#include "index.cuh"

/// The kernel's pointers, which the generator declares.
struct Arguments;

namespace ricci {

template <class... Operands>
struct List {};

template <class T, int Size, int Alignment = alignof(T)>
struct alignas(Alignment) Vector {
  T item[Size];

  RICCI_DEVICE T& operator[](int i) { return item[i]; }
  RICCI_DEVICE const T& operator[](int i) const { return item[i]; }
};

/// What one instruction moves of an operand.
template <class Operand>
using Access = Vector<typename Operand::Element, Operand::width, Operand::alignment>;

/// The vector of `Size` elements that starts at `first`.
template <class Operand, int Size>
RICCI_DEVICE auto read(const typename Operand::Element* first) {
  Vector<typename Operand::Element, Size> values;
  RICCI_UNROLL
  for (int start = 0; start < Size; start += Operand::width) {
    const Access<Operand> access = *reinterpret_cast<const Access<Operand>*>(first + Index{start} * Operand::step);
    RICCI_UNROLL
    for (int i = 0; i < Operand::width; ++i) values[start + i] = access[i];
  }
  return values;
}

/// Stores `value_of(i)` as item i of the vector of `Size` elements that starts at `first`.
template <class Operand, int Size, class ValueOf>
RICCI_DEVICE void write(typename Operand::Element* first, ValueOf value_of) {
  RICCI_UNROLL
  for (int start = 0; start < Size; start += Operand::width) {
    Access<Operand> access;
    RICCI_UNROLL
    for (int i = 0; i < Operand::width; ++i) access[i] = value_of(start + i);
    *reinterpret_cast<Access<Operand>*>(first + Index{start} * Operand::step) = access;
  }
}

/// Starts to copy one access to shared memory, or zeros in its place unless `inside`. Accesses that are too small or
/// too loosely aligned for the copy engine go through registers.
template <class Operand>
RICCI_DEVICE void fetch(typename Operand::Element* shared, const typename Operand::Element* global, bool inside) {
  constexpr int bytes = sizeof(Access<Operand>);
  if constexpr (bytes >= 4 && bytes == Operand::alignment) {
    ptx::copy_async<bytes>(shared, global, inside);
  } else {
    *reinterpret_cast<Access<Operand>*>(shared) =
        inside ? *reinterpret_cast<const Access<Operand>*>(global) : Access<Operand>{};
  }
}

/// The problem's term for each item of the inputs' vectors.
template <class Problem, int Size, class... Vectors>
RICCI_DEVICE auto terms(const Vectors&... inputs) {
  Vector<typename Problem::Value, Size> values;
  RICCI_UNROLL
  for (int i = 0; i < Size; ++i) values[i] = Problem::term(inputs[i]...);
  return values;
}

/// The problem's terms for the vector that starts at the sum of two points.
template <class Problem, class... Inputs>
RICCI_DEVICE auto terms_at(const Arguments& arguments, Point outer, Point inner, List<Inputs...> /*inputs*/) {
  return terms<Problem, Problem::width>(
      read<Inputs, Problem::width>(Inputs::data(arguments) + (Inputs::offset(outer) + Inputs::offset(inner)))...);
}

/// Combines `more` into `sums`, item by item.
template <class Problem, class Values>
RICCI_DEVICE void accumulate(Values& sums, const Values& more) {
  RICCI_UNROLL
  for (int i = 0; i < static_cast<int>(sizeof(Values) / sizeof(sums[0])); ++i) {
    sums[i] = Problem::combine(sums[i], more[i]);
  }
}

}  // namespace ricci
