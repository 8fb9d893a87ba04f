#pragma once

#include <string>
#include <string_view>

namespace ricci::codegen {

/// Whole lines that each start with the mark. One that is too long to be read is cut short.
std::string as_comment(std::string_view text, std::string_view mark);

}  // namespace ricci::codegen
