#include "tests/support/random_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/random.hpp"

namespace ricci::test {
namespace {

using Storage = BlockCase::Storage;

/// Labels of any kind: summed in one operand or in several, kept, or on a diagonal.
void draw_network(BlockCase& problem, Random& random) {
  problem.legs.resize(random.between(1, 6));
  problem.operands.resize(random.between(1, 4));
  for (BlockCase::Term& operand : problem.operands) {
    for (std::int64_t axis = random.between(0, 4); axis > 0; --axis) {
      const std::int64_t label = random.between(0, std::ssize(problem.legs) - 1);
      if (std::ranges::count(operand.labels, label) == 0 || random.chance(0.3)) operand.labels.push_back(label);
    }
  }
  for (std::int64_t label = 0; label < std::ssize(problem.legs); ++label) {
    const auto has_it = [&](const BlockCase::Term& operand) { return std::ranges::count(operand.labels, label) > 0; };
    if (std::ranges::any_of(problem.operands, has_it) && random.chance(0.5)) problem.output.labels.push_back(label);
  }
}

/// A product of two, whose rows, columns and depth may each have several labels.
void draw_product(BlockCase& problem, Random& random) {
  problem.operands.resize(2);
  const auto add = [&](std::int64_t count, std::initializer_list<BlockCase::Term*> holders) {
    for (; count > 0; --count) {
      for (BlockCase::Term* holder : holders) holder->labels.push_back(std::ssize(problem.legs));
      problem.legs.emplace_back();
    }
  };
  BlockCase::Term* const left = &problem.operands.front();
  BlockCase::Term* const right = &problem.operands.back();
  add(random.between(random.chance(0.9) ? 1 : 0, 2), {left, &problem.output});
  add(random.between(random.chance(0.9) ? 1 : 0, 2), {right, &problem.output});
  add(random.between(1, 2), {left, right});
  add(random.chance(0.2) ? 1 : 0, {left, right, &problem.output});
  for (BlockCase::Term& operand : problem.operands) random.shuffle(operand.labels);
}

void draw_legs(BlockCase& problem, double terms, Random& random) {
  std::vector<double> shares(problem.legs.size());
  std::ranges::generate(shares, [&] { return std::pow(random.fraction() + 0.3, 2); });
  const double total = std::reduce(shares.begin(), shares.end());
  for (std::size_t label = 0; label < shares.size(); ++label) {
    // A diagonal has the elements of all its axes.
    std::int64_t axes = 1;
    for (const BlockCase::Term& operand : problem.operands) {
      axes = std::max<std::int64_t>(axes, std::ranges::count(operand.labels, static_cast<std::int64_t>(label)));
    }
    const double extent = std::min(std::pow(terms, shares[label] / total / static_cast<double>(axes)), terms / 16);
    const std::int64_t sections = random.between(1, std::clamp<std::int64_t>(std::llround(extent), 1, 4));
    for (std::int64_t section = 0; section < sections; ++section) {
      const std::int64_t most = std::llround(1.5 * extent / static_cast<double>(sections));
      problem.legs[label].push_back(random.chance(0.03) ? 0 : random.between(1, std::max<std::int64_t>(most, 1)));
    }
  }
}

/// Those that conserve a charge, or any.
void draw_blocks(BlockCase::Term& term, const std::vector<Shape>& legs, Random& random) {
  const std::int64_t modulus = random.between(1, 3);
  const double share = random.pick(std::array{1.0, 1.0, 0.8, 0.5});
  BlockStructure::Block block(term.labels.size());
  for (bool has_more = true; has_more;) {
    const bool is_conserved = std::reduce(block.begin(), block.end()) % modulus == 0;
    if (term.storage == Storage::dense || (is_conserved && random.chance(share))) term.blocks.push_back(block);
    has_more = false;
    for (std::size_t axis = 0; axis < block.size() && !has_more; ++axis) {
      block[axis] = (block[axis] + 1) % std::ssize(legs[term.labels[axis]]);
      has_more = block[axis] > 0;
    }
  }
  random.shuffle(term.blocks);
  if (term.blocks.empty() && term.storage == Storage::apart) term.storage = Storage::flat;
}

}  // namespace

BlockCase random_block_case(std::uint64_t seed, double terms) {
  using enum DType;
  Random random(seed);
  BlockCase problem{.type = random.pick(std::array{f64, f64, f64, c128, c128, f32, f32, c64, bf16, f16}), .seed = seed};
  (random.chance(0.5) ? draw_network : draw_product)(problem, random);
  random.shuffle(problem.output.labels);
  draw_legs(problem, terms * std::pow(0.05, random.fraction()), random);
  const auto draw = [&](BlockCase::Term& term) {
    term.storage =
        random.chance(0.5) ? Storage::flat : random.pick(std::array{Storage::strided, Storage::apart, Storage::dense});
    draw_blocks(term, problem.legs, random);
  };
  std::ranges::for_each(problem.operands, draw);
  problem.is_output_given = random.chance(0.3);
  if (problem.is_output_given) draw(problem.output);
  if (random.chance(0.75)) {
    problem.way = {{random.chance(0.4), random.chance(0.4)}, random.pick(blocks::kernels), random.bits() % 2};
  }
  return problem;
}

}  // namespace ricci::test
