#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <set>

#include "compiler/ir/types.hpp"
#include "runtime/blocks/operand.hpp"
#include "runtime/blocks/plan.hpp"
#include "tests/support/random.hpp"
#include "tests/support/random_blocks.hpp"
#include "tests/support/values.hpp"

namespace ricci::test {
namespace {

using Block = BlockStructure::Block;
using Element = std::complex<double>;

/// Calls `visit` with each point of a box, in row-major order.
void for_each_point(const Shape& extents, const auto& visit) {
  if (std::ranges::count(extents, 0) > 0) return;
  for (Shape point(extents.size());;) {
    visit(point);
    std::size_t axis = point.size();
    while (axis > 0 && ++point[axis - 1] == extents[axis - 1]) point[--axis] = 0;
    if (axis == 0) return;
  }
}

std::int64_t offset_at(const Shape& point, const Strides& strides) {
  return std::inner_product(point.begin(), point.end(), strides.begin(), std::int64_t{0});
}

/// A tensor of a case, with the place in its memory of each element that it has.
struct Stored {
  Shape shape{};
  Tensor memory{};
  std::optional<BlockOperand> operand{};
  std::vector<std::pair<std::int64_t, std::int64_t>> places{};  ///< In the dense tensor, and in memory.

  /// Zero where it has no block.
  std::vector<Element> read() const {
    const std::vector<reference::Wide> values = values_of(memory);
    std::vector<Element> dense(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
    for (const auto& [there, here] : places) dense[there] = Element(values[here]);
    return dense;
  }
};

BlockStructure structure_of(const BlockCase& problem, const BlockCase::Term& term) {
  std::vector<Shape> sections;
  for (const std::int64_t label : term.labels) sections.push_back(problem.legs[label]);
  return {sections, term.blocks};
}

/// Blocks that lie apart are column-major, with gaps between them.
Stored store(const BlockStructure& structure, BlockCase::Storage storage, DType type, Device device, Random& random) {
  using enum BlockCase::Storage;
  Stored made{structure.shape()};
  const Strides dense_strides = row_major_strides(made.shape);
  const std::int64_t step = storage == strided ? 2 : 1;
  std::vector<std::int64_t> starts = {0};
  for (std::size_t index = 0; index < structure.block_count(); ++index) {
    const Shape shape = structure.block_shape(index);
    const Strides strides = storage == apart ? column_major_strides(shape) : row_major_strides(shape);
    Shape corner = structure.block(index);
    for (std::size_t axis = 0; axis < corner.size(); ++axis) {
      corner[axis] = std::reduce(structure.sections()[axis].begin(), structure.sections()[axis].begin() + corner[axis]);
    }
    const std::size_t before = made.places.size();
    for_each_point(shape, [&](const Shape& point) {
      const std::int64_t there = offset_at(corner, dense_strides) + offset_at(point, dense_strides);
      made.places.emplace_back(there, storage == dense ? there : step * (starts.back() + offset_at(point, strides)));
    });
    starts.push_back(starts.back() + static_cast<std::int64_t>(made.places.size() - before) +
                     (storage == apart ? 3 : 0));
  }

  std::vector<reference::Wide> values(step * starts.back());
  const bool is_real = ir::part_type(type) == type;
  std::ranges::generate(values,
                        [&] { return reference::Wide(random.normal() / 2, is_real ? 0 : random.normal() / 2); });
  made.memory = tensor_of(type, {std::ssize(values)}, values, device);
  if (storage == dense) {
    made.operand = made.memory.reshape(made.shape);
  } else if (storage != apart) {
    made.operand = BlockTensor(structure, made.memory.as_strided({structure.size()}, {step}));
  } else {
    std::vector<Tensor> blocks;
    for (std::size_t index = 0; index < structure.block_count(); ++index) {
      const Shape shape = structure.block_shape(index);
      blocks.push_back(made.memory.as_strided(shape, column_major_strides(shape), starts[index]));
    }
    made.operand = BlockTensor(structure, std::move(blocks));
  }
  return made;
}

/// The stride of a row-major tensor along each label.
Strides label_strides(const BlockCase& problem, const BlockCase::Term& term, const Shape& shape) {
  Strides strides(problem.legs.size());
  const Strides own = row_major_strides(shape);
  for (std::size_t axis = 0; axis < own.size(); ++axis) strides[term.labels[axis]] += own[axis];
  return strides;
}

/// For each label, what `measure` gives for its sections; 1 if no operand has it.
Shape box_of(const BlockCase& problem, const auto& measure) {
  Shape box(problem.legs.size(), 1);
  for (const BlockCase::Term& operand : problem.operands) {
    for (const std::int64_t label : operand.labels) box[label] = measure(problem.legs[label]);
  }
  return box;
}

std::vector<Block> expected_blocks(const BlockCase& problem) {
  const auto pick = [](const Shape& point, const BlockCase::Term& term) {
    Block block;
    for (const std::int64_t label : term.labels) block.push_back(point[label]);
    return block;
  };
  std::set<Block> found;
  for_each_point(box_of(problem, [](const Shape& leg) { return std::ssize(leg); }), [&](const Shape& point) {
    const auto has_it = [&](const BlockCase::Term& term) {
      return std::ranges::count(term.blocks, pick(point, term)) > 0;
    };
    if (std::ranges::all_of(problem.operands, has_it)) found.insert(pick(point, problem.output));
  });
  return {found.begin(), found.end()};
}

std::string compare_blocks(const BlockCase& problem, const std::vector<Stored>& operands, const Stored& result,
                           bool is_whole) {
  std::vector<std::vector<Element>> values;
  std::vector<Strides> strides;
  for (const Stored& operand : operands) {
    strides.push_back(label_strides(problem, problem.operands[values.size()], operand.shape));
    values.push_back(operand.read());
  }
  const std::vector<Element> got = result.read();
  const Strides result_strides = label_strides(problem, problem.output, result.shape);
  std::vector<Element> sums(got.size());
  std::vector<double> magnitudes(got.size());
  for_each_point(box_of(problem, [](const Shape& leg) { return std::reduce(leg.begin(), leg.end()); }),
                 [&](const Shape& point) {
                   Element term = 1;
                   for (std::size_t index = 0; index < values.size(); ++index) {
                     term *= values[index][offset_at(point, strides[index])];
                   }
                   sums[offset_at(point, result_strides)] += term;
                   magnitudes[offset_at(point, result_strides)] += std::abs(term.real()) + std::abs(term.imag());
                 });

  std::vector<bool> is_checked(got.size(), is_whole);
  for (const auto& place : result.places) is_checked[place.first] = true;
  const double arithmetic = ir::part_type(problem.type) == DType::f64 ? 1e-13 : 4e-6;
  const double rounding = problem.type == DType::bf16 ? 0x1p-8 : problem.type == DType::f16 ? 0x1p-11 : 0;
  for (std::size_t index = 0; index < got.size(); ++index) {
    const double allowed = arithmetic * magnitudes[index] + rounding * (std::abs(sums[index]) + 0x1p-13);
    if (!is_checked[index] || std::abs(got[index] - sums[index]) <= allowed) continue;
    return fmt::format("element {} is {}{:+}i, but should be {}{:+}i", index, got[index].real(), got[index].imag(),
                       sums[index].real(), sums[index].imag());
  }
  return {};
}

/// Leaves a plan of that way where the call will find it.
void force_way(const runtime::BlockProblem& posed, const blocks::Way& wanted) {
  runtime::BlockProblem biased = posed;
  biased.bias = [&](const blocks::Way& way) {
    return (way.merges == wanted.merges ? 1 : 1e9) * (way.kernel == wanted.kernel ? 1 : 1e6) *
           (way.left == wanted.left ? 1 : 1e3);
  };
  runtime::find_plan(biased);
}

/// A label that only dense operands have is one section.
BlockCase as_it_is_seen(BlockCase problem) {
  std::set<std::int64_t> cut;
  for (const BlockCase::Term& term : problem.operands) {
    if (term.storage != BlockCase::Storage::dense) cut.insert(term.labels.begin(), term.labels.end());
  }
  for (std::int64_t label = 0; label < std::ssize(problem.legs); ++label) {
    Shape& leg = problem.legs[label];
    if (!cut.contains(label) && !problem.is_output_given) leg = {std::reduce(leg.begin(), leg.end())};
  }
  for (BlockCase::Term& term : problem.operands) {
    std::erase_if(term.blocks, [&](const Block& block) {
      return !std::ranges::equal(block, term.labels, [&](std::int64_t section, std::int64_t label) {
        return section < std::ssize(problem.legs[label]);
      });
    });
  }
  return problem;
}

}  // namespace

std::string to_string(const BlockCase& problem) {
  const auto describe = [](const BlockCase::Term& term) {
    return fmt::format("{} ({} blocks, storage {})", term.labels, term.blocks.size(), static_cast<int>(term.storage));
  };
  std::string text =
      fmt::format("block case {} in {}, with the sections {}:", problem.seed, to_string(problem.type), problem.legs);
  for (const BlockCase::Term& operand : problem.operands) text += ' ' + describe(operand);
  text += " -> " + describe(problem.output);
  if (!problem.way) return text;
  return text + fmt::format(", merging {}, in kernel {} from factor {}", problem.way->merges,
                            static_cast<int>(problem.way->kernel), problem.way->left);
}

std::string find_block_fault(const BlockCase& given, Device device) {
  const BlockCase problem = as_it_is_seen(given);
  Random random(~problem.seed);
  LabelLists labels{{}, problem.output.labels};
  std::vector<Stored> stored;
  std::vector<BlockOperand> operands;
  for (const BlockCase::Term& term : problem.operands) {
    labels.inputs.push_back(term.labels);
    operands.push_back(
        stored.emplace_back(store(structure_of(problem, term), term.storage, problem.type, device, random))
            .operand.value());
  }
  BlockCase::Term wanted = problem.output;
  if (!problem.is_output_given) wanted.blocks = expected_blocks(problem);
  const BlockStructure structure = structure_of(problem, wanted);
  Stored result = store(structure, wanted.storage, problem.type, device, random);
  const BlockOperand* output = problem.is_output_given ? &result.operand.value() : nullptr;

  const Options options;
  if (problem.way && ir::arithmetic_type(problem.type) == problem.type) {
    force_way({labels, operands, output, options}, *problem.way);
  }
  if (output != nullptr) {
    einsum_into(labels, operands, *output);
  } else {
    const BlockTensor made = einsum(labels, operands);
    if (made.structure() != structure) return to_string(problem) + "\nthe result has other blocks";
    result.memory = made.data();
  }
  const std::string fault = compare_blocks(problem, stored, result, output == nullptr);
  return fault.empty() ? fault : to_string(problem) + '\n' + fault;
}

}  // namespace ricci::test
