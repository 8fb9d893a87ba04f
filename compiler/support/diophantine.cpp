#include "compiler/support/diophantine.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace ricci {
namespace {

constexpr int most_trials = 20'000;

/// The terms start at 0, and their coefficients are positive and fall.
Answer search_terms(std::span<const Unknown> terms, std::int64_t sum, int& trials) {
  if (terms.empty()) return sum == 0 ? Answer::yes : Answer::no;
  const Unknown& first = terms.front();
  std::int64_t divisor = first.coefficient;
  std::int64_t reach = 0;
  for (const Unknown& other : terms.subspan(1)) {
    divisor = std::gcd(divisor, other.coefficient);
    reach += other.coefficient * other.most;
  }
  if (sum < 0 || sum % divisor != 0) return Answer::no;
  for (std::int64_t value = std::min(first.most, sum / first.coefficient);
       value >= 0 && sum - value * first.coefficient <= reach; --value) {
    if (++trials > most_trials) return Answer::unknown;
    const Answer answer = search_terms(terms.subspan(1), sum - value * first.coefficient, trials);
    if (answer != Answer::no) return answer;
  }
  return Answer::no;
}

}  // namespace

Answer has_solution(std::span<Unknown> terms, std::int64_t sum) {
  for (Unknown& term : terms) {
    sum -= term.coefficient * (term.coefficient < 0 ? term.most : term.least);
    term = {term.most == term.least ? 0 : std::abs(term.coefficient), 0, term.most - term.least};
  }
  std::ranges::sort(terms, std::greater(), &Unknown::coefficient);
  std::size_t distinct = 0;
  for (const Unknown& term : terms) {
    if (distinct > 0 && terms[distinct - 1].coefficient == term.coefficient) {
      terms[distinct - 1].most += term.most;
    } else if (term.coefficient != 0) {
      terms[distinct++] = term;
    }
  }
  int trials = 0;
  return search_terms(terms.first(distinct), sum, trials);
}

}  // namespace ricci
