#include "tests/support/random_problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>

#include "compiler/ir/types.hpp"
#include "tests/support/random_spec.hpp"

namespace ricci::test {
namespace {

// In the order of their code points, which is that of an implicit output.
constexpr std::array<std::string_view, 12> alphabet = {"A", "K", "Z", "a", "b", "i", "j", "k", "z", "é", "α", "轴"};

/// A position in `alphabet`. The axes of the ellipsis come after those, outermost first.
using Label = std::size_t;
using Labels = std::vector<Label>;

struct Term {
  Labels named{};
  std::optional<std::size_t> ellipsis_at{};
  std::size_t ellipsis_width = 0;

  std::string text() const {
    std::vector<std::string_view> words;
    for (const Label label : named) words.push_back(alphabet[label]);
    if (ellipsis_at) words.insert(words.begin() + static_cast<std::ptrdiff_t>(*ellipsis_at), "...");
    return fmt::format("{}", fmt::join(words, ""));
  }

  Labels axes(std::size_t widest_ellipsis) const {
    Labels hidden(ellipsis_width);
    std::iota(hidden.begin(), hidden.end(), alphabet.size() + widest_ellipsis - ellipsis_width);
    Labels all = named;
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(ellipsis_at.value_or(0)), hidden.begin(), hidden.end());
    return all;
  }
};

class Generator {
 public:
  Generator(std::uint64_t seed, ProblemLimits limits)
      : random_(seed), limits_(std::move(limits)), problem_{.seed = seed} {
    if (!limits_.dtypes.empty()) return;
    // Most results would overflow an 8-bit float.
    for (const ir::TypeInfo& row : ir::type_table) {
      if (row.bytes > 1 || !ir::is_inexact(row.type)) limits_.dtypes.push_back(row.type);
    }
  }

  Problem make() {
    choose_terms();
    choose_extents();
    const DType common = random_.pick(limits_.dtypes);
    const bool mixed = random_.chance(0.3);
    std::vector<std::string> texts;
    for (const Term& term : terms_) {
      texts.push_back(term.text());
      problem_.inputs.push_back(
          random_spec(random_, mixed ? random_.pick(limits_.dtypes) : common, input_shape(term), false));
    }
    problem_.expression = fmt::format("{}", fmt::join(texts, ","));
    const Term output = random_.chance(0.15) ? implicit_output() : explicit_output();
    choose_output(output.axes(widest_ellipsis_));
    return problem_;
  }

 private:
  std::size_t up_to(std::size_t most) { return random_.between(0, static_cast<std::int64_t>(most)); }

  void choose_terms() {
    Labels pool(alphabet.size());
    std::iota(pool.begin(), pool.end(), 0);
    random_.shuffle(pool);
    terms_.resize(random_.between(limits_.min_operands, limits_.max_operands));
    pool.resize(std::min(1 + up_to(3) + up_to(terms_.size()), pool.size()));
    const bool ellipses = random_.chance(0.25);
    for (Term& term : terms_) {
      for (const Label label : pool) {
        if (random_.chance(terms_.size() == 1 ? 0.9 : 0.6)) term.named.push_back(label);
      }
      if (!term.named.empty() && random_.chance(0.1)) term.named.push_back(random_.pick(term.named));
      if (random_.chance(0.04)) term.named.clear();
      random_.shuffle(term.named);
      if (!ellipses || random_.chance(0.3)) continue;
      term.ellipsis_at = up_to(term.named.size());
      term.ellipsis_width = up_to(2);
      widest_ellipsis_ = std::max(widest_ellipsis_, term.ellipsis_width);
    }
  }

  /// Shares the size out unevenly. Multiples of 4 and 16 are favoured, because they open the vector paths.
  void choose_extents() {
    Labels labels;
    for (const Term& term : terms_) {
      for (const Label label : term.axes(widest_ellipsis_)) {
        if (std::ranges::find(labels, label) == labels.end()) labels.push_back(label);
      }
    }
    random_.shuffle(labels);
    auto room = static_cast<double>(limits_.size) * (0.3 + 0.7 * random_.fraction());
    auto left = static_cast<double>(labels.size());
    const std::int64_t unit = random_.pick(std::array{1, 1, 4, 16});
    for (const Label label : labels) {
      const double share = left == 1 ? 1 : std::min(1.0, (0.3 + 1.4 * random_.fraction()) / left);
      auto extent = std::max<std::int64_t>(1, static_cast<std::int64_t>(std::pow(room, share)));
      if (on_diagonal(label)) extent = std::min(extent, std::max<std::int64_t>(2, std::llround(std::sqrt(extent))));
      if (extent >= unit) extent -= extent % unit;
      room /= static_cast<double>(extent);
      left -= 1;
      intended_[label] = random_.chance(0.015) ? 0 : extent;
    }
  }

  bool on_diagonal(Label label) const {
    return std::ranges::any_of(terms_, [&](const Term& term) { return std::ranges::count(term.named, label) > 1; });
  }

  Shape input_shape(const Term& term) {
    const Labels axes = term.axes(widest_ellipsis_);
    const bool stretches = !axes.empty() && random_.chance(0.12);
    const Label stretched = stretches ? random_.pick(axes) : extents_.size();
    Shape shape;
    for (const Label label : axes) {
      shape.push_back(label == stretched ? 1 : intended_[label]);
      if (label != stretched) extents_[label] = intended_[label];
    }
    return shape;
  }

  std::ptrdiff_t uses(Label label) const {
    std::ptrdiff_t count = 0;
    for (const Term& term : terms_) count += std::ranges::count(term.named, label);
    return count;
  }

  Term implicit_output() const {
    Term output{.ellipsis_at = 0, .ellipsis_width = widest_ellipsis_};
    for (Label label = 0; label < alphabet.size(); ++label) {
      if (uses(label) == 1) output.named.push_back(label);
    }
    return output;
  }

  Term explicit_output() {
    Term output;
    for (Label label = 0; label < alphabet.size(); ++label) {
      if (uses(label) > 0 && random_.chance(uses(label) == 1 ? 0.8 : 0.35)) output.named.push_back(label);
    }
    random_.shuffle(output.named);
    if (widest_ellipsis_ > 0 && random_.chance(0.8)) {
      output.ellipsis_at = up_to(output.named.size());
      output.ellipsis_width = widest_ellipsis_;
    }
    problem_.expression += "->" + output.text();
    return output;
  }

  /// Integers take their whole range, and may not be asked into a float that their products would overflow.
  bool may_request(DType type) const {
    return std::ranges::all_of(problem_.inputs, [&](const Spec& input) {
      const bool floats_integer =
          ir::class_of(input.dtype) < ir::TypeClass::floating && ir::class_of(type) >= ir::TypeClass::floating;
      return ir::can_cast(input.dtype, type) && (!floats_integer || ir::promote(std::array{input.dtype, type}) == type);
    });
  }

  void choose_output(const Labels& axes) {
    if (const DType type = random_.pick(limits_.dtypes); random_.chance(0.1) && may_request(type)) {
      problem_.dtype = type;
    }
    std::vector<DType> types(problem_.inputs.size());
    std::ranges::transform(problem_.inputs, types.begin(), &Spec::dtype);
    const DType result = problem_.dtype.value_or(ir::promote(types));
    const DType other = random_.pick(limits_.dtypes);
    Shape shape;
    for (const Label label : axes) shape.push_back(extents_[label].value_or(1));
    problem_.output =
        random_spec(random_, random_.chance(0.15) && ir::can_cast(result, other) ? other : result, shape, true);

    if (ir::loses_kind(result, problem_.output->dtype)) problem_.dtype = result;

    if (!random_.chance(0.12)) return;
    const std::size_t input = up_to(terms_.size() - 1);
    problem_.overlap = {input, random_.chance(0.5) ? 0 : random_.between(-32, 64)};
  }

  Random random_;
  ProblemLimits limits_;
  Problem problem_;
  std::vector<Term> terms_;
  std::size_t widest_ellipsis_ = 0;
  std::array<std::int64_t, alphabet.size() + 2> intended_{};
  std::array<std::optional<std::int64_t>, alphabet.size() + 2> extents_{};  ///< Unset if every use is stretched.
};

}  // namespace

Problem random_problem(std::uint64_t seed, const ProblemLimits& limits) { return Generator(seed, limits).make(); }

std::vector<Problem> random_problems(std::uint64_t first_seed, int count, const ProblemLimits& limits) {
  std::vector<Problem> problems(count);
  for (Problem& problem : problems) problem = random_problem(first_seed++, limits);
  return problems;
}

}  // namespace ricci::test
