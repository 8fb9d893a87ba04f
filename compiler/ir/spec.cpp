#include "ricci/spec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "compiler/ir/layout.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/text.hpp"

namespace ricci {
namespace {

/// Reads a spec from left to right. Spaces may stand between any two of its parts.
class SpecReader {
 public:
  explicit SpecReader(std::string_view text) : text_(text) {}

  Spec read() {
    Spec spec{.dtype = read_dtype()};
    read_list([&] { read_extent(spec); });
    if (accept(':')) read_list([&] { spec.strides.push_back(read_number<std::int64_t>()); });
    if (accept('@')) spec.alignment = read_number<std::size_t>();
    if (accept('{')) read_nonzeros(spec.nonzeros.emplace());
    if (skip_spaces() < text_.size()) expected("the end");
    return spec;
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    fail(ErrorKind::syntax, "expected {} in this spec, whose form is f32[128,64] or f32[128,64]:[1,128]@4{}", what,
         point_at(text_, {position_}));
  }

  std::size_t skip_spaces() { return position_ = std::min(text_.find_first_not_of(spaces, position_), text_.size()); }

  bool accept(char symbol) {
    if (!text_.substr(skip_spaces()).starts_with(symbol)) return false;
    ++position_;
    return true;
  }

  DType read_dtype() {
    const std::size_t start = skip_spaces();
    position_ = std::min(text_.find_first_of("[ \t\r\n", start), text_.size());
    return parse_dtype(text_.substr(start, position_ - start));
  }

  template <class Number>
  Number read_number() {
    Number number = 0;
    const auto [stop, status] = std::from_chars(text_.data() + skip_spaces(), text_.data() + text_.size(), number);
    if (status != std::errc()) expected(status == std::errc::result_out_of_range ? "a smaller number" : "a number");
    position_ = static_cast<std::size_t>(stop - text_.data());
    return number;
  }

  void read_extent(Spec& spec) {
    const bool is_dynamic = accept('?');
    const bool is_bare = is_dynamic && text_.find_first_of(",]%", position_) == skip_spaces();
    spec.shape.push_back(is_bare ? default_typical_extent : read_number<std::int64_t>());
    if (is_dynamic) spec.dynamic.push_back({spec.shape.size() - 1, accept('%') ? read_number<std::int64_t>() : 1});
  }

  void expect(char symbol) {
    if (!accept(symbol)) expected(fmt::format("'{}'", symbol));
  }

  void read_nonzeros(std::vector<Nonzero>& nonzeros) {
    if (accept('}')) return;
    do {
      Nonzero& element = nonzeros.emplace_back(Nonzero{read_number<std::int64_t>()});
      expect(':');
      const bool is_complex = accept('(');
      element.real = read_number<double>();
      if (!is_complex) continue;
      expect(',');
      element.imaginary = read_number<double>();
      expect(')');
    } while (accept(','));
    expect('}');
  }

  template <class ReadItem>
  void read_list(const ReadItem& read_item) {
    expect('[');
    if (accept(']')) return;
    do {
      read_item();
    } while (accept(','));
    if (!accept(']')) expected("',' or ']'");
  }

  static constexpr std::string_view spaces = " \t\r\n";

  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace

Strides column_major_strides(const Shape& shape) {
  ir::element_count(shape);  // Refuses a shape whose strides would overflow.
  Strides strides(shape.size(), 1);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * std::max<std::int64_t>(shape[axis - 1], 1);
  }
  return strides;
}

Strides row_major_strides(const Shape& shape) {
  ir::element_count(shape);  // Refuses a shape whose strides would overflow.
  Strides strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * std::max<std::int64_t>(shape[axis - 1], 1);
  }
  return strides;
}

Spec parse_spec(std::string_view text) {
  Spec spec = SpecReader(text).read();
  ir::validate(spec, "the spec");
  return spec;
}

std::string to_string(const Spec& spec) {
  ir::validate(spec, "the spec");
  const Spec shortest = ir::normalize(spec);
  std::vector<std::string> extents(spec.shape.size());
  std::ranges::transform(spec.shape, extents.begin(), [](std::int64_t extent) { return std::to_string(extent); });
  for (const auto& [axis, multiple] : spec.dynamic) {
    extents[axis] = fmt::format("?{}{}", spec.shape[axis] == default_typical_extent ? "" : extents[axis],
                                multiple == 1 ? "" : fmt::format("%{}", multiple));
  }
  std::string text = fmt::format("{}[{}]", to_string(spec.dtype), fmt::join(extents, ","));
  if (!shortest.strides.empty()) text += fmt::format(":[{}]", fmt::join(spec.strides, ","));
  if (shortest.alignment != Spec().alignment) text += fmt::format("@{}", shortest.alignment);
  if (!spec.nonzeros) return text;
  std::vector<std::string> elements;
  for (const auto& [position, real, imaginary] : *spec.nonzeros) {
    elements.push_back(imaginary == 0 ? fmt::format("{}:{}", position, real)
                                      : fmt::format("{}:({},{})", position, real, imaginary));
  }
  return fmt::format("{}{{{}}}", text, fmt::join(elements, ","));
}

}  // namespace ricci
