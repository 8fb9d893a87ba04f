// NumPy's own arrays, without DLPack, whose capsules cost more than a small product does.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <span>

#include "ricci/ricci.hpp"

namespace ricci::python::numpy {

/// Must come before the rest. `dtypes` maps Ricci's names of types to NumPy's own objects for them.
void start(nanobind::handle array_type, nanobind::handle empty, const nanobind::dict& dtypes);

/// The elements of a `numpy.ndarray`. Nothing for any other class, and for an array that needs a copy or an error: one
/// of another type or byte order, one that is not aligned, or a read-only one that is to be written.
std::optional<Tensor> view_of(nanobind::handle array, bool is_written);

/// Whether it, or each of them, is a row-major `numpy.ndarray`.
bool is_row_major(nanobind::handle array);
bool are_row_major(const nanobind::sequence& arrays);

/// A new row-major array; null if NumPy lacks the type.
nanobind::object empty(DType dtype, const Shape& shape);

nanobind::object transposed(const nanobind::object& array, std::span<const std::int64_t> axes);

}  // namespace ricci::python::numpy
