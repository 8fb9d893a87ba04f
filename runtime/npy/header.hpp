#pragma once

#include <iosfwd>
#include <string>

#include "ricci/spec.hpp"

namespace ricci::npy {

/// What a .npy file says of its array.
struct Header {
  DType dtype = DType::f32;
  Shape shape;
  bool fortran_order = false;
  bool swapped = false;  ///< The byte order is not the host's.
};

/// Reads up to the first element. An error names the cause, but not the file.
Header read_header(std::istream& file);

/// All that comes before the elements of a row-major array in the host's byte order.
std::string write_header(DType dtype, const Shape& shape);

}  // namespace ricci::npy
