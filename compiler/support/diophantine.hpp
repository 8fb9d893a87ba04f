// Linear equations in bounded integers, which say whether two strided sets of elements meet.
#pragma once

#include <cstdint>
#include <span>

namespace ricci {

/// `coefficient` times an integer from `least` to `most`.
struct Unknown {
  std::int64_t coefficient = 1;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

enum class Answer : std::uint8_t { no, yes, unknown };

/// Whether the terms can add up to `sum`. The question is NP-hard, so the search gives up after about a millisecond.
/// No partial sum may pass 2^62. It uses the terms as scratch memory, and allocates nothing.
Answer has_solution(std::span<Unknown> terms, std::int64_t sum);

}  // namespace ricci
