#pragma once

#include "ricci/options.hpp"

namespace ricci::runtime {

/// What the options and the environment ask for, between them. Throws if either names no setting.
Specialize specialize_setting(const Options& options);

}  // namespace ricci::runtime
