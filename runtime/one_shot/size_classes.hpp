#pragma once

#include <span>

#include "ricci/spec.hpp"

namespace ricci::runtime {

/// Makes the specs of a call those of all calls of about its size: extents from 8 up become dynamic, and typical of
/// their class. Large ones are declared multiples of 16 bytes, if all of them are.
void generalize(std::span<Spec> specs);

}  // namespace ricci::runtime
