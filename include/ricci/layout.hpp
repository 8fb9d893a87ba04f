#pragma once

#include <cstdint>
#include <string_view>

#pragma GCC visibility push(default)
namespace ricci {

/// How a new result lies in memory.
enum class Layout : std::uint8_t {
  row_major,     ///< Its last axis is the fastest.
  column_major,  ///< Its first axis is, as in Eigen and Fortran.

  /// As the operands with the most axes do, if they agree, and else row-major. A result of their rank takes the order
  /// of their axes, and any other is column-major if they are. Axes of extent 1 do not count.
  like_operands,
};

/// "row_major", "column_major" or "like_operands".
std::string_view to_string(Layout layout);

/// The layout with this name. Throws for any other text.
Layout parse_layout(std::string_view name);

}  // namespace ricci
#pragma GCC visibility pop
