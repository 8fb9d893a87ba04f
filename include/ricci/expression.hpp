#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace ricci {

/// An einsum with integers for labels: `{{{0, 1}, {1, 2}}, {{0, 2}}}` is "ij,jk->ik".
struct LabelLists {
  using Term = std::vector<std::int64_t>;

  /// Stands for "..." in a term. Every other label is zero or more.
  static constexpr std::int64_t ellipsis = -1;

  std::vector<Term> inputs{};

  /// By default the ellipsis, then the labels used once, in rising order. For rank 0 write `Term{}`: `{}` is the
  /// default.
  std::optional<Term> output{};
};

/// A parameter type that takes UTF-8 text or label lists. Like `std::string_view`, it borrows what it is given.
class Expression {
 public:
  template <std::convertible_to<std::string_view> Text>
  Expression(const Text& text) : text_(text) {}
  Expression(const LabelLists& labels) : labels_(&labels) {}

  /// The text; empty for label lists.
  std::string_view text() const noexcept { return text_; }

  /// The label lists; null for text.
  const LabelLists* labels() const noexcept { return labels_; }

 private:
  std::string_view text_;
  const LabelLists* labels_ = nullptr;
};

/// The labels of an einsum, with its output filled in. That of a letter is its code point. Throws for a mistake of
/// syntax.
LabelLists labels_in(Expression einsum);

}  // namespace ricci
#pragma GCC visibility pop
