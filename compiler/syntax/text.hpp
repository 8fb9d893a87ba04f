#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ricci::syntax {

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

/// Two lines to append to a message: the text, and a caret under the character at each of these byte offsets. A long
/// text is cut down to the parts around the carets. Empty if there is no offset.
std::string point_at(std::string_view text, const std::vector<std::size_t>& offsets);

}  // namespace ricci::syntax
