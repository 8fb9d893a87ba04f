// Stored plans of revision 1 were made under looser rules. This finds the problems to which that matters, from the
// front end alone: it searches for no order, and generates no code.
#pragma once

#include <string_view>

#include "compiler/request/request.hpp"
#include "ricci/expression.hpp"

namespace ricci::compiler {

struct FirstRevisionRisks {
  /// Why any such plan may give a wrong result, to follow "it"; empty if there is no reason.
  std::string_view reason{};

  /// A sum of floats is read more than once, which a plan is wrong to work out twice.
  bool shares_a_sum = false;

  /// A sum of floats runs along a dynamic extent.
  bool has_dynamic_sum = false;
};

FirstRevisionRisks first_revision_risks(Expression expression, const Request& request);

}  // namespace ricci::compiler
