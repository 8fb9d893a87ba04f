#pragma once

#include <span>
#include <vector>

#include "ricci/error.hpp"
#include "ricci/spec.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

// These make the specs of a call those of a class of calls, which one dynamic plan serves.

/// All of about its size: extents from 8 up become dynamic, and typical of their class. Large ones are declared
/// multiples of 16 bytes, if all of them are.
void to_size_class(std::span<Spec> specs);

/// All with its types and layouts: extents from 2 up become dynamic.
void to_any_extents(std::span<Spec> specs);

/// The problem of such a class. `specs` is to hold what it borrows.
Problem class_of(Problem problem, std::vector<Spec>& specs, void (*generalize)(std::span<Spec>));

/// Whether the error is about a problem itself, so that the same one with exact extents may not have it.
bool is_refusal(const Error& error);

}  // namespace ricci::runtime
