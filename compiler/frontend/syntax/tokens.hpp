#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ricci::syntax {

inline constexpr std::size_t max_tokens = 100000;

struct Token {
  /// `end` closes a statement. Its text is empty, and lies just after the statement.
  enum class Kind : std::uint8_t { word, number, symbol, end };

  Kind kind = Kind::end;
  std::string_view text{};
};

/// The tokens of a program. Brackets match, no statement is empty, and the last has its `end`. Throws a `Mistake`.
std::vector<Token> tokenize(std::string_view text);

}  // namespace ricci::syntax
