#pragma once

#include "compiler/slicing/phase_builder.hpp"

namespace ricci::compiler {

/// Appends the loop of a sliced product, and its phases. If a summed label is sliced, one phase clears a total, the
/// product adds to it, and one more stores it. Where a label's last slice is thinner, it has phases of its own.
void slice_product(Phases& phases, Homes& homes, const SlicedProduct& product);

}  // namespace ricci::compiler
