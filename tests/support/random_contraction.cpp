#include "tests/support/random_contraction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "compiler/ir/types.hpp"
#include "tests/support/random_spec.hpp"

namespace ricci::test {
namespace {

/// The extent of each label.
class LabelExtents {
 public:
  char add(std::int64_t extent) {
    extents_.push_back(extent);
    return static_cast<char>('a' + extents_.size() - 1);
  }

  Shape shape_of(std::string_view term) const {
    Shape shape;
    for (const char label : term) shape.push_back(extents_[static_cast<std::size_t>(label - 'a')]);
    return shape;
  }

  std::int64_t volume_of(std::string_view term) const {
    std::int64_t volume = 1;
    for (const std::int64_t extent : shape_of(term)) volume *= extent;
    return volume;
  }

 private:
  Shape extents_;
};

/// A stride of zero would take a label away, and with it perhaps the shape that is wanted.
Spec spec_without_broadcasts(Random& random, DType type, const Shape& shape, bool writable) {
  while (true) {
    Spec spec = random_spec(random, type, shape, writable);
    if (std::ranges::count(spec.strides, 0) == 0) return spec;
  }
}

/// Shuffles each term, and gives it a layout. The output is the last term.
Problem einsum_of(std::vector<std::string> terms, const std::vector<DType>& types, const LabelExtents& extents,
                  Random& random) {
  Problem problem;
  const bool is_dense = random.chance(0.4);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    random.shuffle(terms[i]);
    const Shape shape = extents.shape_of(terms[i]);
    const bool is_output = i == types.size();
    const DType type = is_output ? ir::promote(types) : types[i];
    const Spec spec = is_dense ? Spec{type, shape} : spec_without_broadcasts(random, type, shape, is_output);
    (is_output ? problem.output.emplace() : problem.inputs.emplace_back()) = spec;
  }
  problem.expression = fmt::format("{}->{}", fmt::join(terms.begin(), terms.end() - 1, ","), terms.back());
  return problem;
}

/// The volumes of the rows, the columns and the sum. Any of the three matrices may be the large one, or all of them.
std::array<double, 3> product_sides(Random& random, double size) {
  const double middle = std::pow(size, 0.5 - 0.3 * random.fraction() * random.fraction());
  std::array sides = {size / middle, middle, std::pow(middle, 1 - 0.7 * random.fraction() * random.fraction())};
  random.shuffle(sides);
  return sides;
}

// clang-format off
constexpr std::array relay_scores = {
    "{0}", "{0}", "select(t <= q + {1}, {0}, -inf)", "select(t <= q && q - t < {1}, 4 * tanh({0}), -inf)",
    "{0} + select(abs(t - q) > {1}, -inf, 0)", "select(t // {1} == q // {1}, {0}, -inf)",
    "select(t < 2 * n[b] || t == q, {0}, -inf)", "{0} - (q - t) / 64"};

/// Each has a place for the cast of its weights.
constexpr std::array relay_uses = {
    "E[b,q,t] = exp(S[b,q,t] - max[u](S[b,q,u])); O[b,q,e] = {}(E[b,q,t]) * V[b,t,e] / sum[u](E[b,q,u])",
    "E[b,q,t] = exp2(2 * (S[b,q,t] - max[u](S[b,q,u]))); P[b,q,t] = E[b,q,t] / sum[u](E[b,q,u]); O[b,q,e] = {}(P[b,q,t]) * V[b,t,e]",
    "L[b,q] = logsumexp[u](S[b,q,u]); O[b,q,e] = {}(exp(S[b,q,t] - L[b,q])) * V[b,t,e]",
    "L[b,q] = logsumexp[u where u < 2 * q](S[b,q,u]); O[b,q,e] = sum[t where t < 2 * q]({}(exp(S[b,q,t] - L[b,q])) * V[b,t,e])",
    "O[b,q,e] = sum[t where abs(t - q) < 30]({}(sigmoid(S[b,q,t])) * (V[b,t,e] + V[b,t,e]))",
    "O[b,q,e] = {}(relu(S[b,q,t])) * V[b,t,e] + e",
    "O[b,q,e] = {}(S[b,q,t] - min[u](S[b,q,u])) * V[b,t,e] - max[u](abs(S[b,q,u]))"};
// clang-format on

}  // namespace

Problem random_product(std::uint64_t seed, std::int64_t size, std::optional<DType> type) {
  using enum DType;
  constexpr std::array usual = {f32, f32, f32, f32, bf16, bf16, f16, f16, c64, c64, f64, f64, c128};
  constexpr std::array others = {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64};
  Random random(seed);
  LabelExtents extents;
  const auto add_group = [&](double volume) {
    std::string labels;
    const std::size_t count = random.pick(std::array{1, 1, 1, 2, 2, 3});
    for (const std::int64_t extent : random_extents(random, count, std::llround(volume))) labels += extents.add(extent);
    return labels;
  };
  const std::string batch = random.chance(0.3) ? add_group(std::cbrt(static_cast<double>(size))) : "";
  const std::int64_t each = 1 + size / extents.volume_of(batch);
  const auto [down, across, along] = product_sides(random, static_cast<double>(each));
  const std::string rows = add_group(down);
  const std::string columns = add_group(across);
  const std::string depth = add_group(along);

  const DType left = type.value_or(random.chance(0.1) ? random.pick(others) : random.pick(usual));
  const DType right = type.value_or(random.chance(0.1) ? random.pick(others) : left);
  Problem problem = einsum_of({batch + rows + depth, batch + columns + depth, batch + rows + columns}, {left, right},
                              extents, random);
  problem.precision = random.pick(std::array{Precision::full, Precision::full, Precision::fast, Precision::tf32});
  problem.seed = seed;
  return problem;
}

Problem random_chain(std::uint64_t seed, std::int64_t size) {
  using enum DType;
  Random random(seed);
  const auto operands = static_cast<std::size_t>(random.pick(std::array{3, 3, 4, 5}));
  std::vector<std::string> terms(operands + 1);
  LabelExtents extents;
  const bool is_round = random.chance(0.5);
  const auto add_label = [&](std::int64_t most_bits) {
    return extents.add(is_round ? 1 << random.between(most_bits - 1, most_bits) : random.between(2, 1 << most_bits));
  };
  const auto scatter = [&](char label, double chance) {
    for (std::string& term : terms) {
      if (random.chance(chance) && term.find(label) == std::string::npos) term += label;
    }
  };
  for (std::size_t i = 1; i < operands; ++i) {
    const char bond = add_label(operands == 3 ? 4 : 2);
    terms[i - 1] += bond;
    terms[i] += bond;
    scatter(bond, 0.1);
  }
  for (const std::size_t end : {std::size_t{0}, operands - 1}) {
    terms[end] += add_label(3);
    if (random.chance(0.5)) terms.back() += terms[end].back();
    scatter(terms[end].back(), 0.25);
  }
  std::int64_t largest = 1;
  for (const std::string& term : terms) largest = std::max(largest, extents.volume_of(term));
  const char batch = extents.add(random.between(5, 10) + size / largest);
  terms.front() += batch;
  terms.back() += batch;
  scatter(batch, 0.3);

  const DType type = random.pick(std::array{f32, f32, f32, f64, c64, c128, f16, bf16, i16, i64});
  Problem problem = einsum_of(terms, std::vector(operands, type), extents, random);
  problem.seed = seed;
  return problem;
}

ProgramProblem random_relay(std::uint64_t seed, std::int64_t size) {
  Random random(seed);
  const std::int64_t unit = random.pick(std::array{1, 2, 8, 32});
  const auto extent = [&](std::int64_t least, std::int64_t most) {
    const std::int64_t drawn = random.between(least, std::max(least, most));
    const std::int64_t rounded = drawn / unit * unit;
    return rounded < least ? drawn : rounded;
  };
  // An element of a gradient needs all the scores of its entry, so those must be few enough to interpret.
  const bool has_gradients = random.chance(0.25);
  const std::int64_t longest_sum = has_gradients ? 20 : 160;
  if (has_gradients) size = std::min<std::int64_t>(size, 1500);
  const std::int64_t side = std::llround(std::sqrt(static_cast<double>(size)));
  const std::int64_t batch = random.between(1, 3);
  const std::int64_t rows = extent(8, 2 * side);
  const std::int64_t swept = extent(50, 3 * side);
  const std::int64_t depth = extent(9, std::min<std::int64_t>(side, longest_sum));
  const std::int64_t columns = extent(2, std::min<std::int64_t>(side, longest_sum));

  const DType type = random.chance(0.5) ? DType::bf16 : DType::f16;
  const bool is_dense = random.chance(0.5);
  std::string names;
  for (const auto& [name, shape] : std::map<char, Shape>{{'Q', {batch, rows, depth}},
                                                         {'K', {batch, swept, depth}},
                                                         {'V', {batch, swept, columns}},
                                                         {'O', {batch, rows, columns}}}) {
    const DType own = name == 'O' && random.chance(0.5) ? DType::f32 : type;
    const Spec spec = is_dense ? Spec{own, shape} : spec_without_broadcasts(random, own, shape, name == 'O');
    names += fmt::format("{}={} ", name, to_string(spec));
  }
  const std::string scores =
      fmt::format(fmt::runtime(random.pick(relay_scores)), "Q[b,q,d] * K[b,t,d] / 8", random.between(1, swept));
  if (scores.find("n[b]") != std::string::npos) names += fmt::format("n=i64[{}]<{} ", batch, swept);
  const std::string_view rounding = random.chance(0.5) ? to_string(type) : "";
  std::string text =
      fmt::format("S[b,q,t] = {}; ", scores) + fmt::format(fmt::runtime(random.pick(relay_uses)), rounding);
  if (has_gradients) {
    text += "; dQ, dK, dV = grad[Q, K, V](O, G)";
    names += fmt::format("G={}[{},{},{}] dQ dK dV", to_string(type), batch, rows, columns);
  }
  return {text, names, seed};
}

}  // namespace ricci::test
