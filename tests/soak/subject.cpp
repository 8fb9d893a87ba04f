#include "tests/soak/subject.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "compiler/ir/layout.hpp"
#include "tests/support/random.hpp"
#include "tests/support/random_contraction.hpp"
#include "tests/support/random_filter.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/random_program.hpp"
#include "tests/support/window.hpp"

namespace ricci::soak {
namespace {

using cuda::Family;
using AnyProblem = decltype(Subject::problem);

/// A few subjects are this many times as large as the others can be.
constexpr double giant_factor = 8;
constexpr double giant_share = 0.015;

/// From 2^27 terms on, factors in bf16 are rounded unasked, which the reference's bounds do not allow for.
constexpr std::int64_t most_positions = 1 << 26;

/// The elements of its largest tensor.
std::int64_t bulk_of(const test::Problem& problem) {
  std::int64_t largest = ir::element_count(problem.output->shape);
  for (const Spec& input : problem.inputs) largest = std::max(largest, ir::element_count(input.shape));
  return largest;
}

/// The same, or more if even one element of an output takes the interpreter long.
std::int64_t bulk_of(const test::ProgramProblem& problem) {
  constexpr std::int64_t terms_per_element = 4;
  const ir::Program program = parse(problem).program;
  std::int64_t bulk = 0;
  for (ir::TensorId id = 0; id < program.tensors.size(); ++id) {
    const ir::Tensor& tensor = program.tensors[id];
    if (tensor.role != ir::Role::temporary) bulk = std::max(bulk, ir::element_count(ir::values_of(tensor.shape)));
    if (tensor.role != ir::Role::output) continue;
    const test::Window element{Shape(tensor.shape.size()), Shape(tensor.shape.size(), 1)};
    bulk = std::max(bulk, test::count_terms(crop(program, id, element).program) / terms_per_element);
  }
  return bulk;
}

/// For a generator whose size counts positions: its largest problem with a bulk of at most `elements`.
template <class Generate>
AnyProblem within_elements(std::int64_t elements, const Generate& generate) {
  for (std::int64_t positions = std::min(128 * elements, most_positions);; positions /= 2) {
    auto problem = generate(positions);
    if (positions <= elements || bulk_of(problem) <= elements) return problem;
  }
}

template <int Least, int Most>
AnyProblem large_einsum(std::uint64_t seed, std::int64_t size) {
  return within_elements(size, [&](std::int64_t positions) {
    test::Problem problem = test::random_problem(seed, {positions, Least, Most});
    // Samples are not taken in another type, without which the output may be too narrow.
    if (problem.dtype) problem.output = Spec{DType::c128, problem.output->shape};
    problem.dtype.reset();
    return problem;
  });
}

AnyProblem fusable_program(std::uint64_t seed, std::int64_t size) {
  return within_elements(size, [&](std::int64_t positions) { return test::random_fusable_program(seed, positions); });
}

template <test::Trait Wanted>
AnyProblem program_with(std::uint64_t seed, std::int64_t size) {
  return within_elements(size, [&](std::int64_t positions) { return random_program_with(Wanted, seed, positions); });
}

template <DType... Type>
AnyProblem product(std::uint64_t seed, std::int64_t size) {
  return test::random_product(seed, size, Type...);
}

AnyProblem small_einsum(std::uint64_t seed, std::int64_t size) { return test::random_problem(seed, {size}); }

/// A kind of subject. Its sizes are spread evenly over the powers of two between two bounds.
struct Kind {
  int weight;
  std::function<AnyProblem(std::uint64_t seed, std::int64_t size)> generate;
  std::array<double, 2> powers;
  std::vector<Aim> aims;
  double dynamic_share = 0;
  bool is_large = true;
};

const std::vector<Kind>& kinds() {
  using enum Family;
  using test::Trait;
  static const std::vector<Kind> table = {
      {24, small_einsum, {8, 14}, {{map}, {reduce}, {box}}, 0.4, false},
      {20, test::random_program, {6, 11}, {{map}, {reduce}, {box}}, 0, false},
      {14, large_einsum<1, 1>, {12, 18}, {{map}, {reduce}, {box}, {box}}, 0.4},
      {14, large_einsum<2, 6>, {10, 17}, {{map}, {reduce}, {box}, {gemm}, {chain}}, 0.3},
      {44, fusable_program, {10, 17}, {{map}, {reduce}, {reduce}, {box}, {box}, {gemm}}, 0.35},
      {2, program_with<Trait::mirror>, {15, 18}, {{box, "mirrored"}}},
      {3, program_with<Trait::stencil>, {10, 17}, {{map, "a tile of"}}, 0.2},
      {3, program_with<Trait::semiring>, {12, 17}, {{box}}, 0.3},
      {6,
       program_with<Trait::epilogue_reduction>,
       {13, 17},
       {{box, "epilogue reduction"}, {gemm, "epilogue reduction"}, {gemm, "epilogue reduction"}}},
      {18, product<>, {12, 18}, {{box}, {box}, {box}, {reduce}}, 0.35},
      {2, product<DType::f64>, {18, 20}, {{box, "at each warp's pace"}}},
      {12, product<>, {13, 19}, {{gemm}, {gemm, "multicast"}}, 0.25},
      {8, product<DType::f32>, {13, 19}, {{gemm, "scaled"}}},
      {4, product<DType::bf16>, {15, 19}, {{gemm, "by TMA"}, {gemm, "ping-pong"}}, 0.4},
      {4, product<DType::i8>, {15, 19}, {{gemm}}, 0.3},
      {2, product<DType::u8>, {15, 19}, {{gemm}}, 0.3},
      {20, test::random_chain, {13, 19}, {{chain}}},
      {24, test::random_relay, {12, 17}, {{relay}, {relay, "wgmma"}, {relay, "overlapping"}}},
      {6, test::random_filter, {10, 18}, {{stencil}}},
      {10, test::random_convolution, {10, 15}, {{gemm}, {gemm, "with a guard"}, {box}}, 0.2}};
  return table;
}

const Kind& draw_kind(test::Random& random) {
  std::vector<const Kind*> lots;
  for (const Kind& kind : kinds()) lots.insert(lots.end(), static_cast<std::size_t>(kind.weight), &kind);
  return *random.pick(lots);
}

}  // namespace

Subject draw_subject(std::uint64_t seed, double scale) {
  test::Random random(seed);
  const Kind& kind = draw_kind(random);
  const Aim aim = random.pick(kind.aims);
  const auto [least, most] = kind.powers;
  const bool is_giant = kind.is_large && random.chance(giant_share);
  const double size = is_giant ? giant_factor * std::exp2(most) : std::exp2(std::lerp(least, most, random.fraction()));
  return {.problem = kind.generate(random.bits() >> 16, 16 + std::llround(scale * size)),
          .aim = aim,
          .is_large = kind.is_large,
          .is_dynamic = !is_giant && random.chance(kind.dynamic_share)};
}

cuda::Family draw_family(std::uint64_t seed) {
  test::Random random(seed);
  const Kind& kind = draw_kind(random);
  return random.pick(kind.aims).family;
}

std::string to_string(const Subject& subject) {
  return std::visit([](const auto& problem) { return test::to_string(problem); }, subject.problem);
}

}  // namespace ricci::soak
