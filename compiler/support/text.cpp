#include "compiler/support/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <ranges>
#include <span>

#include "compiler/support/fail.hpp"

namespace ricci {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

constexpr auto spaces = std::to_array<Range>({{'\t', '\r'},
                                              {' ', ' '},
                                              {0xA0, 0xA0},
                                              {0x2000, 0x200B},
                                              {0x2028, 0x2029},
                                              {0x202F, 0x202F},
                                              {0x205F, 0x205F},
                                              {0x3000, 0x3000},
                                              {0xFEFF, 0xFEFF}});

constexpr auto controls =
    std::to_array<Range>({{0, 0x1F}, {0x7F, 0x9F}, {0x200C, 0x200F}, {0x202A, 0x202E}, {0x2060, 0x206F}});

// Whole blocks, not Unicode's tables, so that the meaning of a text does not change with Unicode's version or the
// locale.
constexpr auto other_than_letters = std::to_array<Range>({
    {0, '@'},            // Controls, digits and punctuation.
    {'[', '`'},          // Punctuation.
    {'{', 0xA9},         // Punctuation, controls, and Latin-1's signs, which have three letters among them.
    {0xAB, 0xB4},        //
    {0xB6, 0xB9},        //
    {0xBB, 0xBF},        //
    {0xD7, 0xD7},        // The multiplication sign.
    {0xF7, 0xF7},        // The division sign.
    {0x300, 0x36F},      // Combining accents.
    {0x2000, 0x206F},    // Dashes, quotes and the one-character ellipsis.
    {0x2190, 0x2BFF},    // Arrows, operators and shapes.
    {0x3000, 0x3004},    // East Asian punctuation.
    {0xFE00, 0xFE6F},    // Variation selectors and small punctuation.
    {0xFEFF, 0xFF20},    // The byte-order mark, and full-width punctuation and digits.
    {0xFFF0, 0xFFFF},    // The replacement character.
    {0x1F000, 0x1FAFF},  // Emoji.
});

bool within(std::span<const Range> ranges, char32_t code) {
  return std::ranges::any_of(ranges, [&](const Range& range) { return range.first <= code && code <= range.last; });
}

/// How a character is quoted: so that it takes one place, and cannot steer a terminal.
std::string_view visible(std::string_view bytes, const std::optional<Character>& character) {
  if (character && is_space(character->code)) return " ";
  return character && !within(controls, character->code) ? bytes : "?";
}

}  // namespace

std::optional<Character> decode(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;

  char32_t code = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if (std::countl_one(byte) != 1) return std::nullopt;
    code = (code << 6U) | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least_code = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least_code[bytes] || code > 0x10FFFF || is_surrogate) return std::nullopt;
  return Character{code, bytes};
}

bool is_space(char32_t code) { return within(spaces, code); }

bool is_letter(char32_t code) { return !within(other_than_letters, code); }

bool is_accent(char32_t code) { return code >= 0x300 && code <= 0x36F; }

std::string name_of_character(char32_t code) {
  if (code > ' ' && code <= '~') return fmt::format("'{}'", static_cast<char>(code));
  return fmt::format("U+{:04X}", static_cast<std::uint32_t>(code));
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(text, '\n')) lines.emplace_back(line.begin(), line.end());
  return lines;
}

void check_length(std::string_view text) {
  if (text.size() <= max_text_bytes) return;
  fail(ErrorKind::limit, "the expression has {} bytes, but the limit is {}", text.size(), max_text_bytes);
}

std::string point_at(std::string_view text, const std::vector<std::size_t>& offsets, std::string_view label) {
  if (offsets.empty()) return {};
  const std::size_t context = text.size() <= 100 ? 100 : 30;
  std::string quote = fmt::format("\n  {}", label);
  std::string carets = "\n  " + std::string(label.size(), ' ');
  bool cutting = false;
  for (std::size_t here = 0; here < text.size();) {
    const std::optional<Character> character = decode(text.substr(here));
    const std::string_view bytes = text.substr(here, character.value_or(Character()).bytes);
    const auto is_near = [&](std::size_t offset) { return offset <= here + context && here <= offset + context; };
    const bool shown = std::ranges::any_of(offsets, is_near);
    if (shown) {
      quote += visible(bytes, character);
      carets += std::ranges::count(offsets, here) > 0 ? '^' : ' ';
    } else if (!cutting) {
      quote += " [..] ";
      carets += "      ";
    }
    cutting = !shown;
    here += bytes.size();
  }
  if (std::ranges::count(offsets, text.size()) > 0) carets += '^';
  return quote + carets.substr(0, carets.rfind('^') + 1);
}

}  // namespace ricci
