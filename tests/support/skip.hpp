#pragma once

#include <string>

namespace ricci::test {

/// Ends the running test case, and reports it as skipped. Inside an assertion it would count as a failure, so call it,
/// and whatever may call it, outside one.
[[noreturn]] void skip(const std::string& reason);

}  // namespace ricci::test
