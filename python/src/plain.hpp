// The plainest calls on NumPy's arrays. They skip the package's Python, which takes longer than a small product does.
#pragma once

#include <nanobind/nanobind.h>

#include "ricci/ricci.hpp"

namespace ricci::python {

/// What `ricci.einsum(first, *arguments)` gives. None, with nothing done, unless the operands are `numpy.ndarray`s
/// that can be viewed, the subscripts are a string or lists of integers, and the result is no diagonal.
nanobind::object plain_einsum(nanobind::handle library, nanobind::handle first, const nanobind::tuple& arguments);

/// The same for a plan that makes a row-major result.
nanobind::object run_plainly(nanobind::handle library, const Plan& plan, const nanobind::tuple& arguments,
                             const Options& options);

}  // namespace ricci::python
