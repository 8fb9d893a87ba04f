// Errors in a program of index statements. They point into its text, which only the entry points need to know.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/support/fail.hpp"

namespace ricci::syntax {

/// Views into the program's text. A caret goes under the start of each.
using Marks = std::vector<std::string_view>;

struct Mistake : Error {
  Mistake(ErrorKind kind, const std::string& cause, Marks places) : Error(kind, cause), marks(std::move(places)) {}

  Marks marks;
};

template <class... Arguments>
[[noreturn]] void reject(ErrorKind kind, Marks marks, fmt::format_string<Arguments...> format,
                         Arguments&&... arguments) {
  throw Mistake(kind, fmt::format(format, std::forward<Arguments>(arguments)...), std::move(marks));
}

/// What to append to a message: each line of the text that has a mark, with its carets. If the text has several lines,
/// they are numbered.
std::string quote(std::string_view text, const Marks& marks);

/// "line 2: y = x", for a piece of the text. Only its own first line is given, and no more than fits a report.
std::string cite(std::string_view text, std::string_view piece);

/// A piece of the text as it may stand inside a message: "..." if it is long or has several lines.
std::string_view excerpt(std::string_view piece);

/// ": did you mean relu?" if one of the candidates is a slip of the fingers away from the word, and else nothing.
std::string suggest(std::string_view word, const std::vector<std::string_view>& candidates);

/// Calls `action`, and turns a mistake that it finds into an error that quotes the text.
template <class Action>
auto quoting(std::string_view text, const Action& action) {
  try {
    return action();
  } catch (const Mistake& mistake) {
    fail(mistake.kind(), "{}{}", mistake.what(), quote(text, mistake.marks));
  }
}

}  // namespace ricci::syntax
