#pragma once

#include <nanobind/nanobind.h>

namespace ricci::python {

/// Adds `BlockStructure` and `block_einsum`.
void bind_blocks(nanobind::module_& module);

}  // namespace ricci::python
