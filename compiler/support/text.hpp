#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ricci {

inline constexpr std::size_t max_text_bytes = std::size_t{1} << 20;

struct Character {
  char32_t code = 0;
  std::size_t bytes = 1;
};

/// The first character of a text that is not empty; nothing if the text does not start with well-formed UTF-8.
std::optional<Character> decode(std::string_view text);

/// White space of any script, and the invisible marks that editors leave, such as a byte-order mark.
bool is_space(char32_t code);

/// An ASCII letter, or any other character that is not a space, a control, an accent, punctuation or an operator.
bool is_letter(char32_t code);

/// A mark that combines with the letter before it.
bool is_accent(char32_t code);

/// "'?'" for a printable ASCII character, and "U+00D7" for any other.
std::string name_of_character(char32_t code);

/// The parts between line ends.
std::vector<std::string_view> lines_of(std::string_view text);

/// Throws if the text is past the limit.
void check_length(std::string_view text);

/// Two lines to append to a message: the text, and a caret under the character at each of these byte offsets. A long
/// text is cut down to the parts around the carets. Empty if there is no offset. `label` goes before the text.
std::string point_at(std::string_view text, const std::vector<std::size_t>& offsets, std::string_view label = "");

}  // namespace ricci
