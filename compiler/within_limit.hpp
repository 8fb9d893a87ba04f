#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "compiler/choose_orders.hpp"
#include "compiler/ir/lowered.hpp"
#include "compiler/order/order.hpp"

namespace ricci::compiler {

/// One way to run a program, optimised as far as its need for memory is known.
struct Attempt {
  std::int64_t workspace_bytes = 0;
  std::int64_t largest_temporary = 0;  ///< Of those within the attempt's budget.
  std::function<Lowered()> lower{};
};

/// The ways to optimise one program. Each gives nothing if it cannot keep to what it is asked for.
struct Attempts {
  std::function<std::optional<Attempt>(const order::Budget&)> whole{};  ///< Empty if slices were asked for.
  std::function<std::optional<Attempt>(Room, bool must_fit)> sliced{};  ///< Empty if there can be none.
};

/// The fastest way that is found whose workspace is within the limit. If there is none, the error gives a limit for
/// which there is.
Lowered lower_within(std::int64_t limit, const Attempts& attempts, const CostModelFor& costs);

}  // namespace ricci::compiler
