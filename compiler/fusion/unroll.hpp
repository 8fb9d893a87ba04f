#pragma once

#include "compiler/analysis/constant_factor.hpp"

namespace ricci::fusion {

/// The group without the axes of a constant. It has a store for each position on those that were kept, and in place of
/// the reduction a term for each nonzero.
ir::Group unroll(const ir::Program& program, const ir::Group& group, std::size_t reduction,
                 const ir::ConstantFactor& constant);

}  // namespace ricci::fusion
