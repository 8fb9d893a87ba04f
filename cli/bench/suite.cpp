#include "cli/bench/suite.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "cli/support.hpp"
#include "compiler/support/text.hpp"

namespace ricci::cli {
namespace {

using Cells = std::vector<std::string_view>;
using Sizes = std::map<std::string_view, std::int64_t>;

constexpr std::array<std::string_view, 6> read_columns = {"name", "expr", "program", "sizes", "inputs", "dtype"};

/// Text that was pasted may hold spaces of other kinds, such as no-break ones, which look like any other.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto [code, bytes] = decode(text).value_or(Character());
    plain += bytes > 1 && is_space(code) ? " " : text.substr(0, bytes);
    text.remove_prefix(bytes);
  }
  return plain;
}

/// Spreadsheets put quotes around a cell that holds a comma.
Cells split_cells(std::string_view line) {
  Cells cells = split(line, '\t');
  for (std::string_view& cell : cells) {
    cell = trim(cell);
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')) cell = trim(cell.substr(1, cell.size() - 2));
  }
  return cells;
}

class Columns {
 public:
  explicit Columns(const Cells& header) {
    for (const std::string_view cell : header) {
      std::string& name = names_.emplace_back(cell);
      std::ranges::transform(name, name.begin(), [](unsigned char byte) { return std::tolower(byte); });
    }
    for (const std::string_view name : read_columns) {
      if (count(name) > 1) refuse("two columns are called '{}'", name);
    }
    const bool has_programs = count("program") > 0;
    for (const std::string_view name : {"name", has_programs ? "inputs" : "expr", "sizes"}) {
      if (count(name) > 0) continue;
      refuse(
          "no column is called '{}': the header needs name, sizes, and either expr or program and inputs, with tabs "
          "between them. A line above it must start with #",
          name);
    }
  }

  /// The row's cell in this column; empty if there is none.
  std::string_view cell(const Cells& row, std::string_view name) const {
    const auto column = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    return column < std::min(row.size(), names_.size()) ? row[column] : "";
  }

  /// A tab too many, or a misspelt header, would have a case run in another type than its row says.
  void check_no_type_is_lost(const Cells& row, std::span<const std::string_view> types) const {
    if (!cell(row, "dtype").empty()) return;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const bool is_read = column < names_.size() && std::ranges::count(read_columns, names_[column]) > 0;
      if (is_read || std::ranges::count(types, row[column]) == 0) continue;
      refuse("the type {} is in column {}, which is not called 'dtype': check the header and the tabs", row[column],
             column + 1);
    }
  }

 private:
  std::ptrdiff_t count(std::string_view name) const { return std::ranges::count(names_, name); }

  std::vector<std::string> names_;
};

Sizes parse_sizes(std::string_view text) {
  Sizes sizes;
  for (const std::string_view item : split(text, ',')) {
    if (trim(item).empty()) continue;
    const Cells sides = split(item, '=');
    const auto extent = parse_whole<std::int64_t>(trim(sides.back()));
    if (sides.size() != 2 || !extent || *extent < 0) refuse("'{}' is not a size such as i=128", trim(item));
    if (!sizes.emplace(trim(sides.front()), *extent).second) refuse("'{}' has two sizes", trim(sides.front()));
  }
  return sizes;
}

/// Each UTF-8 character is a label.
Term parse_term(std::string_view text, const Sizes& sizes) {
  Term term;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    std::size_t length = 1;
    while (length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) ++length;
    const auto size = sizes.find(text.substr(0, length));
    if (size == sizes.end()) refuse("'{}' has no size", text.substr(0, length));
    term.push_back(static_cast<std::size_t>(std::distance(sizes.begin(), size)));
    text.remove_prefix(length);
  }
  return term;
}

/// The labels that are used once. Labels are numbered in the order of their bytes, which is that of their code points.
Term implicit_output(const Contraction& contraction) {
  Term output;
  for (std::size_t label = 0; label < contraction.extents.size(); ++label) {
    std::ptrdiff_t uses = 0;
    for (const Term& input : contraction.inputs) uses += std::ranges::count(input, label);
    if (uses == 1) output.push_back(label);
  }
  return output;
}

Contraction parse_contraction(std::string_view expression, const Sizes& sizes) {
  if (expression.find("...") != std::string_view::npos) refuse("a suite cannot size an ellipsis: label every axis");
  Contraction contraction;
  for (const auto& [label, extent] : sizes) contraction.extents.push_back(extent);
  const std::size_t arrow = expression.find("->");
  for (const std::string_view input : split(expression.substr(0, arrow), ',')) {
    contraction.inputs.push_back(parse_term(input, sizes));
  }
  contraction.output =
      arrow == std::string_view::npos ? implicit_output(contraction) : parse_term(expression.substr(arrow + 2), sizes);
  return contraction;
}

/// Reads "X[m,k] e[i]~pos".
std::vector<Input> parse_inputs(std::string_view text, const Sizes& sizes) {
  constexpr std::string_view positive = "~pos";
  std::vector<Input> inputs;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    const std::size_t open = text.find_first_of("[ ~");
    const std::size_t close = text.find(']');
    if (open == 0 || close == std::string_view::npos || open > close || text[open] != '[') {
      refuse("'{}' is not an input such as X[m,k] or e[i]~pos", text);
    }
    Input& input = inputs.emplace_back(Input{std::string(text.substr(0, open)), {}});
    const std::string_view labels = trim(text.substr(open + 1, close - open - 1));
    for (const std::string_view label : labels.empty() ? Cells{} : split(labels, ',')) {
      if (!sizes.contains(trim(label))) refuse("'{}' has no size", trim(label));
      input.shape.push_back(sizes.at(trim(label)));
    }
    text.remove_prefix(close + 1);
    input.is_positive = text.starts_with(positive);
    if (input.is_positive) text.remove_prefix(positive.size());
  }
  return inputs;
}

Case parse_case(const Cells& row, const Columns& columns) {
  const std::string_view einsum = columns.cell(row, "expr");
  const std::string_view program = columns.cell(row, "program");
  Case test{std::string(columns.cell(row, "name")), std::string(program.empty() ? einsum : program),
            std::string(columns.cell(row, "dtype"))};
  if (test.name.empty() || einsum.empty() == program.empty()) {
    refuse("a case needs a name and either an expr or a program, with tabs between its cells");
  }
  const Sizes sizes = parse_sizes(columns.cell(row, "sizes"));
  if (einsum.empty()) {
    test.inputs = parse_inputs(columns.cell(row, "inputs"), sizes);
    return test;
  }
  if (einsum.find('=') != std::string_view::npos) refuse("index statements belong in a column called 'program'");
  test.contraction = parse_contraction(einsum, sizes);
  for (const Term& term : test.contraction->inputs) test.inputs.push_back({"", test.contraction->shape_of(term)});
  return test;
}

}  // namespace

Shape Contraction::shape_of(const Term& term) const {
  Shape shape;
  for (const std::size_t label : term) shape.push_back(extents[label]);
  return shape;
}

std::int64_t Contraction::size_of(const Term& term) const {
  std::int64_t size = 1;
  for (const std::size_t label : term) size *= extents[label];
  return size;
}

std::vector<Case> read_suite(const std::filesystem::path& path, std::span<const std::string_view> types) {
  const std::string text = with_plain_spaces(read_text(path));
  std::optional<Columns> columns;
  std::vector<Case> cases;
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const Cells cells = split_cells(line);
    if (std::ranges::all_of(cells, &std::string_view::empty) || cells.front().starts_with('#')) continue;
    try {
      if (columns) {
        cases.push_back(parse_case(cells, *columns));
        columns->check_no_type_is_lost(cells, types);
      } else {
        columns.emplace(cells);
      }
    } catch (const Error& error) {
      refuse("{}:{}: {}", path.string(), number, error.what());
    }
  }
  if (cases.empty()) refuse("'{}' holds no cases", path.string());
  return cases;
}

}  // namespace ricci::cli
