#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace ricci::python {

/// Describes a DLPack capsule of either version, or an array whose type has DLPack's C exchange API. That object stays
/// the owner of the elements. The shape and the strides may change once Python code runs.
nanobind::dlpack::dltensor look_into(nanobind::handle exported);

}  // namespace ricci::python
