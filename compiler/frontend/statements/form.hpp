// Subscripts other than gathers, and the positions that they reach.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include <utility>
#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::statements {

/// The extent of each index of a statement.
using Extents = std::map<std::string_view, std::int64_t>;

struct Division;

/// A constant, plus multiples of indices, plus multiples of quotients and remainders.
struct Form {
  std::int64_t constant = 0;
  std::map<std::string_view, std::int64_t> coefficients{};
  std::vector<std::pair<ir::Extent, std::int64_t>>
      sizes{};                      ///< Multiples of dynamic ones. The constant has their typical values.
  std::vector<Division> divisions;  // An initialiser would need `Division` to be complete.
};

/// `coefficient * (dividend // divisor)`, or the same with `%`. The divisor is positive.
struct Division {
  ir::Function function = ir::Function::floor_divide;
  std::int64_t coefficient = 1;
  Form dividend{};
  std::int64_t divisor = 1;
  std::optional<ir::Extent> period{};  ///< The divisor of a remainder, if it is a dynamic size.
};

/// Both ends are included.
struct Range {
  std::int64_t least = 0;
  std::int64_t most = 0;

  bool lies_within(std::int64_t extent) const { return least >= 0 && most < extent; }
};

/// Whether it takes a remainder.
bool wraps(const Form& form);

/// Whether it holds a dynamic size anywhere.
bool has_sizes(const Form& form);

/// Whether it is just a remainder by the dynamic length of its axis, and so always in bounds.
bool is_periodic(const Form& form, const ir::Extent& length);

/// For a subscript that is the dynamic length of its axis plus a form with no sizes: the same position as counted back
/// from the last one.
std::optional<Form> from_end(const Form& form, const ir::Extent& length);

/// For a bound that is a dynamic size plus a constant.
std::optional<ir::Extent> dynamic_bound(const syntax::Node& bound);

/// Whether a resolved subscript reads a tensor.
bool is_gather(const syntax::Node& subscript);

/// Throws a `Mistake` unless the node joins its children by operators that a subscript may hold.
void check_in_subscript(const syntax::Node& node);

/// Throws a `Mistake` for a subscript such as `-i` or `-i - 1`, which is meant to reverse an axis.
void check_not_from_end(const syntax::Node& subscript, const Form& form, std::string_view tensor, std::size_t axis);

/// The form of a resolved subscript. Throws a `Mistake` if it has none.
Form form_of(const syntax::Node& subscript);

/// The value of a subscript that has no index. Otherwise throws a `Mistake` that calls it `subject`.
std::int64_t constant_of(const syntax::Node& node, std::string_view subject);

/// Holds every value of the form, given that none of its indices is empty; nothing if that leaves i64. It is the least
/// such range if each index stands once, but for some strided remainders.
std::optional<Range> range_of(const Form& form, const Extents& extents);

}  // namespace ricci::statements
