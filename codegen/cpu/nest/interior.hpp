#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "compiler/analysis/dag.hpp"

namespace ricci::cpu {

/// What is known of a kernel's guarded loads far from the edges of their tensors.
struct Interior {
  /// The guards' tests of the form `position >= bound` and `position < bound`, whose bound is the same everywhere.
  std::set<ir::NodeId> tests{};

  /// The conditions and the shifts that are constant where all the tests hold.
  std::map<ir::NodeId, std::int64_t> values{};

  std::optional<std::int64_t> value_of(ir::NodeId id) const {
    const auto found = values.find(id);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }
};

Interior interior_of(const ir::Dag& dag);

}  // namespace ricci::cpu
