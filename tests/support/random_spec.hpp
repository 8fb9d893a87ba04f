#pragma once

#include "ricci/spec.hpp"
#include "tests/support/random.hpp"

namespace ricci::test {

/// Often dense. Else its strides may be permuted, padded or reversed, and its pointer aligned only to an element. If it
/// need not be writable, strides may also be zero, or make its elements overlap.
Spec random_spec(Random& random, DType type, const Shape& shape, bool writable);

/// `count` extents that multiply to at most `size`. Multiples of 4 and 16 are favoured, because they open vector paths.
Shape random_extents(Random& random, std::size_t count, std::int64_t size);

}  // namespace ricci::test
