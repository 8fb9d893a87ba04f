#pragma once

#include <cstddef>

#include "compiler/ir/group.hpp"

namespace ricci::fusion {

/// Whether a product counts as large, if it uses each element of each factor at least `reuse` times.
bool is_worth_rounding(double terms, double reuse);

/// Rounds the factors of a reduction as far as its numerics allow, if it is a large product in f32 that uses each of
/// them many times.
void round_if_large(ir::Group& group, std::size_t reduction);

}  // namespace ricci::fusion
