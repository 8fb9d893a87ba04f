#pragma once

#include <string>
#include <string_view>

namespace ricci::runtime {

/// Changes whenever the code that makes this target's plans does. For the CPU, it loads the module.
const std::string& builder_identity(std::string_view target);

}  // namespace ricci::runtime
