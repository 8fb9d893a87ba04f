#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ricci/operations.hpp"

namespace ricci::operations {

/// Labels are compared and shown in messages, and never become part of a statement.
using Labels = std::vector<std::string>;

/// One tensor of a call, with a label for each axis.
struct View {
  std::string name;  ///< As in the call's formula: "A".
  Tensor tensor;
  Labels labels{};
  Unary op = Unary::identity;
};

/// Throws unless the text is letters. `owner` says whose they are.
Labels parse_labels(std::string_view text, std::string_view owner);

/// Each throws unless there is one letter for each axis.
View view_of(std::string name, const Operand& operand);
View view_of(std::string name, const Destination& destination);

}  // namespace ricci::operations
