// The two ways to make one group of two. Whether that is faster is for `price` to say.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compiler/ir/group.hpp"

namespace ricci::fusion {

/// Whether the group stores just one temporary, any element of which can be worked out by itself.
bool can_inline(const ir::Program& program, const ir::Group& producer);

/// The ways for `reader` to work out the producer's result wherever it would load it: with the producer's stages on the
/// reader's own axes as far as possible, and on new ones. There are none if the group would grow too large.
std::vector<ir::Group> inlinings(const ir::Group& producer, const ir::Group& reader);

/// The second of those ways. A chain takes it, since it cannot cut an axis that an earlier stage runs over.
std::optional<ir::Group> inline_on_new_axes(const ir::Group& producer, const ir::Group& reader);

/// One group that stores the results of both, leaving out those of `first` that are not needed. Nothing if it would be
/// too large, or if `second` reads an element of those results at any other position than the one that stores it.
std::optional<ir::Group> merge(const ir::Group& first, const ir::Group& second,
                               const std::function<bool(ir::TensorId)>& is_needed);

}  // namespace ricci::fusion
