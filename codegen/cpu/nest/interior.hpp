#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "compiler/analysis/dag.hpp"

namespace ricci::cpu {

/// What is known of a kernel's guarded loads far from the edges of their tensors.
struct Interior {
  /// `position + origin >= bound`, or `< bound` if it is an upper one. The last two are the same everywhere.
  struct Test {
    ir::Subscript position{};
    std::optional<ir::NodeId> origin{};
    ir::NodeId bound = 0;
    bool is_upper = false;
  };

  std::map<ir::NodeId, Test> tests{};

  /// The conditions and the shifts that are constant where all the tests hold.
  std::map<ir::NodeId, std::int64_t> values{};

  std::optional<std::int64_t> value_of(ir::NodeId id) const {
    const auto found = values.find(id);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }
};

Interior interior_of(const ir::Dag& dag);

}  // namespace ricci::cpu
