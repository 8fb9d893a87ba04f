#include "compiler/frontend/syntax/mistake.hpp"

#include <algorithm>
#include <cstddef>

#include <bit>
#include <cstdint>
#include "compiler/support/text.hpp"

namespace ricci::syntax {
namespace {

constexpr std::size_t max_excerpt_bytes = 80;

char lower_case(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

/// The fewest bytes to insert, delete, replace or swap with a neighbour. Case does not count.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto same = [&](std::size_t row, std::size_t column) {
    return lower_case(from[row - 1]) == lower_case(to[column - 1]);
  };
  std::vector table(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t row = 0; row <= from.size(); ++row) {
    for (std::size_t column = 0; column <= to.size(); ++column) {
      std::size_t& least = table[row][column] = std::max(row, column);
      if (row == 0 || column == 0) continue;
      least = std::min({table[row - 1][column] + 1, table[row][column - 1] + 1,
                        table[row - 1][column - 1] + (same(row, column) ? 0 : 1)});
      if (row > 1 && column > 1 && same(row, column - 1) && same(row - 1, column)) {
        least = std::min(least, table[row - 2][column - 2] + 1);
      }
    }
  }
  return table.back().back();
}

}  // namespace

std::string quote(std::string_view text, const Marks& marks) {
  const bool has_lines = text.find_first_of("\r\n") < text.find_last_not_of("\r\n");
  std::string quotation;
  for (std::size_t begin = 0, number = 1; begin <= text.size(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    std::vector<std::size_t> offsets;
    for (const std::string_view mark : marks) {
      // A name that the compiler made lies outside the text, and gets no caret.
      const auto offset = std::bit_cast<std::uintptr_t>(mark.data()) - std::bit_cast<std::uintptr_t>(text.data());
      if (offset >= begin && offset <= end) offsets.push_back(offset - begin);
    }
    quotation += point_at(text.substr(begin, end - begin), offsets, has_lines ? fmt::format("line {}: ", number) : "");
    begin = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return quotation;
}

std::string cite(std::string_view text, std::string_view piece) {
  const std::string_view before = text.substr(0, static_cast<std::size_t>(piece.data() - text.data()));
  const auto line = 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
  std::size_t length = std::min(piece.find_first_of("\r\n#"), piece.size());
  if (length > 2 * max_excerpt_bytes) length = piece.find_last_of(" ([", 2 * max_excerpt_bytes) + 1;
  return fmt::format("line {}: {}{}", line, piece.substr(0, length), length < piece.size() ? "..." : "");
}

std::string_view excerpt(std::string_view piece) {
  const bool has_controls = std::ranges::any_of(piece, [](unsigned char byte) { return byte < ' '; });
  return piece.size() > max_excerpt_bytes || has_controls ? "..." : piece;
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& candidates) {
  if (word.size() > max_excerpt_bytes) return {};
  std::string suggestion;
  std::size_t too_far = (word.size() + 1) / 3 + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > max_excerpt_bytes) continue;
    if (const std::size_t distance = edit_distance(word, candidate); distance < too_far) {
      too_far = distance;
      suggestion = fmt::format(": did you mean {}?", candidate);
    }
  }
  return suggestion;
}

}  // namespace ricci::syntax
