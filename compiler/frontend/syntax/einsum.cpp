#include "compiler/frontend/syntax/einsum.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <string_view>
#include <utility>

#include "compiler/support/fail.hpp"
#include "compiler/support/text.hpp"
#include "ricci/spec.hpp"

namespace ricci::syntax {
namespace {

/// Takes the pieces of either spelling from left to right, and applies the rules that the two share.
class Builder {
 public:
  explicit Builder(std::string_view text) : einsum_{.text = std::string(text)} {}

  /// Extends the text, and returns where the new piece starts.
  std::size_t write(std::string_view piece) {
    einsum_.text += piece;
    return einsum_.text.size() - piece.size();
  }

  void start_input(std::size_t offset) {
    if (has_output_) reject("there is only one output, so ',' cannot follow '->'", {offset - 1});
    if (einsum_.inputs.size() == max_operands) {
      fail(ErrorKind::limit, "the expression has more operands than the limit of {}", max_operands);
    }
    einsum_.inputs.push_back({.offset = offset});
  }

  void start_output(std::size_t arrow) {
    if (has_output_) reject("'->' may stand only once", {einsum_.output.offset, arrow});
    has_output_ = true;
    einsum_.output.offset = arrow;
  }

  void add(Label label) {
    std::vector<Label>& labels = (has_output_ ? einsum_.output : einsum_.inputs.back()).labels;
    if (const auto twin = std::ranges::find(labels, label.key, &Label::key); twin != labels.end()) {
      if (label.is_ellipsis()) reject("a term may hold only one '...'", {twin->offset, label.offset});
      if (has_output_) {
        reject(fmt::format("label {} is repeated in the output", label.name), {twin->offset, label.offset});
      }
    }
    if (!label.is_ellipsis()) count(label);
    labels.push_back(std::move(label));
    if (std::cmp_greater(std::ranges::count(labels, false, &Label::is_ellipsis), max_rank)) {
      reject(fmt::format("a term has more labels than the limit of {}", max_rank), {labels.back().offset},
             ErrorKind::limit);
    }
  }

  Einsum finish() && {
    if (!has_output_) {
      einsum_.output.labels.push_back({LabelLists::ellipsis, "..."});
      for (const auto& [key, use] : uses_) {
        if (use.count == 1) einsum_.output.labels.push_back(use.first);
      }
    }
    return std::move(einsum_);
  }

  [[noreturn]] void reject(std::string_view cause, const std::vector<std::size_t>& offsets,
                           ErrorKind kind = ErrorKind::syntax) const {
    fail(kind, "{}{}", cause, point_at(einsum_.text, offsets));
  }

 private:
  struct Use {
    Label first;
    std::size_t count = 0;
  };

  void count(const Label& label) {
    const auto [use, is_new] = uses_.try_emplace(label.key, Use{label});
    if (is_new && has_output_) reject(fmt::format("output label {} is in no operand", label.name), {label.offset});
    ++use->second.count;
  }

  Einsum einsum_;
  bool has_output_ = false;
  std::map<std::int64_t, Use> uses_;
};

std::string why_unexpected(char32_t code) {
  if (code == '.' || code == U'…') return "an ellipsis is written as three dots, '...'";
  if (code == '-' || code == '>' || code == U'→') return "the arrow is written '->'";
  return fmt::format("{} is not a label: labels are letters", name_of_character(code));
}

/// After the ASCII letters, opt_einsum and cotengra take every character from this one on for a label.
constexpr char32_t first_symbol = 0xC0;

/// Whether the labels are all ASCII letters. A wide space, '…' or '→' among those was pasted in, and is no label.
bool has_ascii_labels(std::string_view text) {
  bool has_letter = false;
  while (!text.empty()) {
    const auto [code, bytes] = decode(text).value_or(Character());
    if (code >= first_symbol && !is_space(code) && code != U'…' && code != U'→') return false;
    has_letter = has_letter || (code < first_symbol && is_letter(code));
    text.remove_prefix(bytes);
  }
  return has_letter;
}

/// Reads the one piece that starts at `offset`, and returns its length in bytes.
std::size_t read_piece(Builder& builder, std::string_view text, std::size_t offset, bool takes_symbols) {
  const std::string_view rest = text.substr(offset);
  if (rest.starts_with("...")) {
    builder.add({LabelLists::ellipsis, "...", offset});
    return 3;
  }
  if (rest.starts_with("->")) {
    builder.start_output(offset);
    return 2;
  }
  const std::optional<Character> character = decode(rest);
  if (!character) builder.reject("the expression is not valid UTF-8", {offset});
  if (character->code == ',') {
    builder.start_input(offset + 1);
  } else if (is_letter(character->code)) {
    builder.add({character->code, std::string(rest.substr(0, character->bytes)), offset});
  } else if (takes_symbols && character->code >= first_symbol) {
    builder.add({character->code, name_of_character(character->code), offset});
  } else if (!is_space(character->code)) {
    builder.reject(why_unexpected(character->code), {offset});
  }
  return character->bytes;
}

Einsum parse_text(std::string_view text) {
  check_length(text);
  Builder builder(text);
  builder.start_input(0);
  constexpr std::string_view byte_order_mark = "\uFEFF";
  const bool takes_symbols = !has_ascii_labels(text);
  std::size_t offset = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  while (offset < text.size()) offset += read_piece(builder, text, offset, takes_symbols);
  return std::move(builder).finish();
}

void read_list(Builder& builder, const LabelLists::Term& term) {
  builder.write("[");
  for (const std::int64_t& key : term) {
    if (&key != term.data()) builder.write(",");
    const std::string name = key == LabelLists::ellipsis ? "..." : std::to_string(key);
    const std::size_t offset = builder.write(name);
    if (key < LabelLists::ellipsis) {
      builder.reject(fmt::format("label {} is negative: labels start at 0, and -1 is the ellipsis", key), {offset});
    }
    builder.add({key, name, offset});
  }
  builder.write("]");
}

Einsum parse_lists(const LabelLists& lists) {
  if (lists.inputs.empty()) fail(ErrorKind::syntax, "the label lists name no operand");
  Builder builder("");
  for (const LabelLists::Term& term : lists.inputs) {
    if (&term != lists.inputs.data()) builder.write(",");
    builder.start_input(builder.write(""));
    read_list(builder, term);
  }
  if (lists.output) {
    builder.start_output(builder.write("->"));
    read_list(builder, *lists.output);
  }
  return std::move(builder).finish();
}

}  // namespace

Einsum parse_einsum(Expression expression) {
  return expression.labels() != nullptr ? parse_lists(*expression.labels()) : parse_text(expression.text());
}

}  // namespace ricci::syntax

namespace ricci {

LabelLists labels_in(Expression einsum) {
  const auto keys_of = [](const syntax::Term& term) {
    LabelLists::Term keys(term.labels.size());
    std::ranges::transform(term.labels, keys.begin(), &syntax::Label::key);
    return keys;
  };
  const syntax::Einsum parsed = syntax::parse_einsum(einsum);
  LabelLists lists{std::vector<LabelLists::Term>(parsed.inputs.size()), keys_of(parsed.output)};
  std::ranges::transform(parsed.inputs, lists.inputs.begin(), keys_of);
  if (std::ranges::count(lists.inputs | std::views::join, LabelLists::ellipsis) == 0) {
    std::erase(*lists.output, LabelLists::ellipsis);
  }
  return lists;
}

}  // namespace ricci
