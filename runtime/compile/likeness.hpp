// How near a stored entry is to a problem, as far as its key tells.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/problem/owned_problem.hpp"

namespace ricci::runtime {

/// One key of a store, read.
struct StoredProblem {
  explicit StoredProblem(std::string stored_key);

  const Problem& get() const { return problem->get(); }

  std::string key;
  std::string spelling;  ///< Without spacing or comments.
  std::string format;
  std::string card;
  std::shared_ptr<const OwnedProblem> problem;
};

/// Less is nearer, member by member.
struct Distance {
  // An entry that can serve has 0 for these.
  std::size_t text = 0;
  std::size_t obstacles = 0;

  std::size_t dynamic_extents = 0;
  double extents = 0;  ///< Between the typical and the given ones: the sum of the logarithms of their ratios.
  std::int64_t spare_alignment = 0;
  std::size_t target = 0;  ///< Its place among those that can stand in.

  bool may_serve() const { return text == 0 && obstacles == 0; }
  auto operator<=>(const Distance&) const = default;
};

struct Likeness {
  Distance distance{};
  std::string obstacle{};  ///< The first, if there is any: "its text differs".
};

/// `spelling` is the problem's own.
Likeness compare(const StoredProblem& stored, const Problem& problem, std::string_view spelling);

}  // namespace ricci::runtime
