#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ricci/device.hpp"
#include "ricci/specialize.hpp"
#include "tests/soak/crew.hpp"

namespace ricci::soak {

/// Compiles the subject of a seed, and checks its cases up to the first that is wrong. A case is a problem with extents
/// of its own, so only a plan with dynamic extents has more than one. If `explains`, it prints the plan before it runs.
/// Some seeds make a one-shot call instead, and all do if its setting is given.
Outcome run_cases(std::uint64_t seed, double scale, Device device, std::optional<Specialize> one_shot, bool explains);

/// What `run_cases` works on.
std::string describe_cases(std::uint64_t seed, double scale, std::optional<Specialize> one_shot);

}  // namespace ricci::soak
