#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "compiler/ir/lowered.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::shape_free {

/// Hands out the workspace, each time the first gap that is large enough.
class Arena {
 public:
  std::int64_t take(std::int64_t bytes) {
    std::int64_t start = 0;
    auto next = taken_.begin();
    for (; next != taken_.end() && next->first < start + bytes; ++next) start = next->second;
    taken_.insert(next, {start, start + round_up(bytes, compiler::workspace_alignment)});
    peak_ = std::max(peak_, start + bytes);
    return start;
  }

  void give_back(std::int64_t start) {
    std::erase_if(taken_, [&](const auto& range) { return range.first == start; });
  }

  std::int64_t end() const { return taken_.empty() ? 0 : taken_.back().second; }
  std::int64_t peak() const { return peak_; }

 private:
  std::vector<std::pair<std::int64_t, std::int64_t>> taken_;
  std::int64_t peak_ = 0;
};

}  // namespace ricci::shape_free
