// Access to the tensors of a kernel.
//
// The generator describes each as a struct with:
//   Element     its type
//   data        its first element, given the kernel's arguments
//   offset      the offset of a point, in elements
//   width       how many neighbouring elements one instruction moves
//   alignment   of each such access, in bytes
//   step        the offset from one item of a thread's vector to the next; 1 if the width is more than 1. If it is
//               dynamic, it is a function of the arguments
#pragma once

#include "index.cuh"

namespace ricci {

template <class... Types>
struct List {};

/// Calls `visit` with a value of each type.
template <class... Types, class Visit>
RICCI_DEVICE void for_each_type(List<Types...> /*types*/, [[maybe_unused]] Visit visit) {
  (visit(Types{}), ...);
}

template <class T, int Size, int Alignment = alignof(T)>
struct alignas(Alignment) Vector {
  T item[Size];

  RICCI_DEVICE T& operator[](int i) { return item[i]; }
  RICCI_DEVICE const T& operator[](int i) const { return item[i]; }
};

/// The only use of the built-in. In an expression, NVRTC before 12.9 can mistake the sizes of its types.
template <class To, class From>
RICCI_DEVICE To bit_cast(From value) {
  return __builtin_bit_cast(To, value);
}

/// What one instruction moves of an operand.
template <class Operand>
using Access = Vector<typename Operand::Element, Operand::width, Operand::alignment>;

template <class Operand>
RICCI_DEVICE Index step_of(const Arguments& arguments) {
  if constexpr (requires { Operand::step(arguments); }) {
    return Operand::step(arguments);
  } else {
    return Operand::step;
  }
}

/// The vector of `Size` elements that starts at `first`.
template <class Operand, int Size>
RICCI_DEVICE auto read(const typename Operand::Element* first, Index step = Operand::step) {
  Vector<typename Operand::Element, Size> values;
  RICCI_UNROLL
  for (int start = 0; start < Size; start += Operand::width) {
    const Access<Operand> access = *reinterpret_cast<const Access<Operand>*>(first + start * step);
    RICCI_UNROLL
    for (int i = 0; i < Operand::width; ++i) values[start + i] = access[i];
  }
  return values;
}

/// Stores `value_of(i)` as item i of the vector of `Size` elements that starts at `first`.
template <class Operand, int Size, class ValueOf>
RICCI_DEVICE void write(typename Operand::Element* first, Index step, ValueOf value_of) {
  RICCI_UNROLL
  for (int start = 0; start < Size; start += Operand::width) {
    Access<Operand> access;
    RICCI_UNROLL
    for (int i = 0; i < Operand::width; ++i) access[i] = value_of(start + i);
    if constexpr (Operand::width > 1 && Operand::alignment == sizeof access && sizeof access >= sizeof(u32)) {
      ptx::store(first + start * step, bit_cast<Vector<u32, sizeof access / sizeof(u32)>>(access).item);
    } else {
      *reinterpret_cast<Access<Operand>*>(first + start * step) = access;
    }
  }
}

/// Starts to copy one access to shared memory, or zeros in its place unless `inside`. Accesses that are too small or
/// too loosely aligned for TMA go through registers.
template <class Operand>
RICCI_DEVICE void load_to_shared(typename Operand::Element* shared, const typename Operand::Element* global,
                                 bool inside) {
  constexpr int bytes = sizeof(Access<Operand>);
  if constexpr (bytes >= 4 && bytes == Operand::alignment) {
    ptx::copy_async<bytes>(shared, global, inside);
  } else {
    *reinterpret_cast<Access<Operand>*>(shared) =
        inside ? *reinterpret_cast<const Access<Operand>*>(global) : Access<Operand>{};
  }
}

/// The element at the sum of two points. The second is often known while compiling.
template <class Operand>
RICCI_DEVICE auto* element(const Arguments& arguments, const Point& outer, const Point& inner) {
  return Operand::data(arguments) + Operand::offset(locate(arguments, outer)) +
         Operand::offset(locate(arguments, inner));
}

}  // namespace ricci
