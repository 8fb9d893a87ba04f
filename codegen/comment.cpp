#include "codegen/comment.hpp"

#include <fmt/core.h>

#include <ranges>

namespace ricci::codegen {

std::string as_comment(std::string_view text, std::string_view mark) {
  constexpr std::size_t longest = 2000;
  std::string comment;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part.begin(), part.end());
    if (!line.empty()) {
      comment += fmt::format("{} {}{}\n", mark, line.substr(0, longest), line.size() > longest ? " ..." : "");
    }
  }
  return comment;
}

}  // namespace ricci::codegen
