// Sums whose dynamic extents turn out far longer than was typical.
#include <cmath>
#include <string>
#include <vector>

#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

struct LongSum {
  const char* expression;
  std::vector<std::string> specs;
  std::vector<Shape> shapes;
  std::int64_t terms;
};

TEST_CASE("a long dynamic sum on the CPU is as accurate as a static one", "[cpu]") {
  constexpr std::int64_t length = 6'000'030;
  // The typical extents of the first three are too small for cache tiles, and those of the others are not.
  const LongSum sum = GENERATE_COPY(
      LongSum{"i->", {"f32[?4]"}, {{length}}, length},
      LongSum{"ij,i->", {"f32[?16,?16]", "f32[?16]"}, {{length / 3, 3}, {length / 3}}, length},
      LongSum{"ij,j->", {"f32[?16,5]", "f32[5]"}, {{length / 5, 5}, {5}}, length},
      LongSum{"ij,i->", {"f32[?512,?512]", "f32[?512]"}, {{length / 3, 3}, {length / 3}}, length},
      LongSum{"ik,kj->ij", {"f32[?512,?16]", "f32[?16,?512]"}, {{2, length / 2}, {length / 2, 2}}, length / 2});
  CAPTURE(sum.expression);
  const Tensor tenths = Tensor::from_values(Floats(length, 0.1F), {length}, cpu_device());
  std::vector<Spec> specs;
  std::vector<Spec> real_specs;
  std::vector<Tensor> operands;
  for (std::size_t operand = 0; operand < sum.specs.size(); ++operand) {
    specs.push_back(parse_spec(sum.specs[operand]));
    const Shape& shape = sum.shapes[operand];
    operands.push_back(tenths.as_strided(shape, row_major_strides(shape), 0));
    real_specs.push_back(operands.back().spec());
  }
  const Plan plan = compile(sum.expression, specs, {.device = Device::cpu()});
  const Tensor result = Tensor::empty<float>(plan.outputs_for(real_specs).front().shape);
  plan.run(operands, {&result, 1});
  const double exact = static_cast<double>(sum.terms) * std::pow(double{0.1F}, operands.size());
  CHECK(std::abs(result.to_vector<float>().back() / exact - 1) < 2e-5);
}

}  // namespace
}  // namespace ricci::test
