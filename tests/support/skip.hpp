#pragma once

#include <string>

namespace ricci::test {

/// Ends the running test case, and reports it as skipped.
[[noreturn]] void skip(const std::string& reason);

}  // namespace ricci::test
