#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>

#include "ricci/block_tensor.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/random_blocks.hpp"

namespace ricci {
namespace {

using Doubles = std::vector<double>;

std::uint64_t seeds(std::uint64_t usual) {
  const char* rounds = std::getenv("RICCI_TEST_ROUNDS");
  return usual * (rounds == nullptr ? 1 : std::stoul(rounds));
}

BlockTensor blocks_of(std::vector<Shape> sections, const std::vector<BlockStructure::Block>& blocks,
                      const Doubles& data, Device device) {
  return {BlockStructure(std::move(sections), blocks), Tensor::from_values(data, {data.size()}, device)};
}

/// [1 0 0; 0 2 3; 0 4 5].
BlockTensor block_diagonal(Device device) {
  return blocks_of({{1, 2}, {1, 2}}, {{1, 1}, {0, 0}}, {2, 3, 4, 5, 1}, device);
}

std::string message_of(const auto& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("random block-sparse einsums agree with dense loops on the CPU", "[blocks]") {
  for (std::uint64_t seed = 0; seed < seeds(300); ++seed) {
    CHECK(test::find_block_fault(test::random_block_case(seed, seed % 20 == 0 ? 3e6 : 3e4), test::cpu_device()) == "");
  }
}

TEST_CASE("random block-sparse einsums agree with dense loops on a GPU", "[blocks][cuda]") {
  const std::vector<Device> devices = test::cuda_devices();
  for (std::uint64_t seed = 0; seed < seeds(test::emulated() ? 120 : 600); ++seed) {
    const test::BlockCase problem = test::random_block_case(seed, seed % 10 == 0 ? 2e6 : 2e4);
    CHECK(test::find_block_fault(problem,
                                 problem.type == DType::f64 ? devices[seed % devices.size()] : devices.front()) == "");
  }
}

TEST_CASE("each grouped kernel takes whole tiles, edges, and sums that are cut into parts", "[blocks][cuda]") {
  const auto kernel = GENERATE(from_range(blocks::kernels));
  const std::vector<Shape> legs =
      GENERATE(std::vector<Shape>{{131}, {33, 8, 40}, {3, 134}}, std::vector<Shape>{{3}, {9001, 2}, {2, 1}});
  for (const DType type : {DType::f32, DType::c128}) {
    test::BlockCase problem{type, legs, {{{0, 1}, {{0, 1}, {0, 0}}}, {{2, 1}, {{0, 0}, {1, 0}, {1, 1}}}}, {{0, 2}}};
    problem.way = {.kernel = kernel};
    problem.legs[0][0] += static_cast<std::int64_t>(kernel);  // So that no earlier plan serves it.
    CHECK(test::find_block_fault(problem, test::cuda_device()) == "");
  }
}

TEST_CASE("a result has the blocks that products add to, in rising order", "[blocks]") {
  const BlockTensor a = block_diagonal(test::cpu_device());
  const BlockTensor b = blocks_of({{1, 2}, {1, 1, 1}}, {{1, 2}, {1, 0}}, {1, 0, 0, 1}, test::cpu_device());
  const BlockTensor c = einsum("ij,jk->ik", a, b);
  CHECK(c.structure() == BlockStructure({{1, 2}, {1, 1, 1}}, {{1, 0}, {1, 2}}));
  CHECK(c.data().to_vector<double>() == Doubles{3, 5, 2, 4});
  CHECK(c.to_dense().to_vector<double>() == Doubles{0, 0, 0, 3, 0, 2, 5, 0, 4});
  CHECK(einsum("ii", a).to_dense().item<double>() == 8);
  CHECK(einsum("ij,j", a, Tensor::from_values(Doubles{2}, {1})).data().to_vector<double>() == Doubles{2, 10, 18});

  einsum_into("ij,jk->ki", {a, a}, a);
  CHECK(a.data().to_vector<double>() == Doubles{16, 28, 21, 37, 1});
}

TEST_CASE("block tensors can be added, scaled and multiplied to a number", "[blocks]") {
  const BlockTensor a = block_diagonal(test::cpu_device());
  const BlockTensor b = blocks_of({{1, 2}, {1, 2}}, {{0, 1}, {0, 0}}, {7, 8, 9}, test::cpu_device());
  CHECK(add(2.0, a, -1.0, b).to_dense().to_vector<double>() == Doubles{-7, -7, -8, 0, 4, 6, 0, 8, 10});
  CHECK(inner(a, b).item<double>() == 9);
  const BlockTensor turned = scale(std::complex(0.0, 1.0), a);
  CHECK(inner(turned, a).item<std::complex<double>>() == std::complex(0.0, -55.0));
}

TEST_CASE("an absent block meets no infinity, and a tensor may have no blocks", "[blocks][cuda]") {
  const Device device = test::cuda_device();
  const BlockTensor x = blocks_of({{1, 2}}, {{0}, {1}}, {INFINITY, 1, 1}, device);
  CHECK(einsum("ij,j->i", block_diagonal(device), x).data().to_vector<double>() == Doubles{INFINITY, 5, 9});
  const BlockTensor none = einsum("ij,j->i", block_diagonal(device), blocks_of({{1, 2}}, {}, {}, device));
  CHECK(none.structure().block_count() == 0);
  CHECK(none.to_dense().to_vector<double>() == Doubles(3));
}

TEST_CASE("the order of a block-sparse einsum follows the blocks that are there", "[blocks]") {
  // Dense, it would be best to start with the first two. But their product has too many blocks, and the last has one.
  constexpr std::int64_t count = 3000;
  std::vector<BlockStructure::Block> column;
  std::vector<BlockStructure::Block> row;
  for (std::int64_t section = 0; section < count; ++section) {
    column.push_back({section, 1});
    row.push_back({1, section});
  }
  const Shape ones(count, 1);
  const Device device = test::cpu_device();
  const BlockTensor result = einsum("ij,jk,kl->il", blocks_of({ones, {9'000, 1}}, column, Doubles(count, 2), device),
                                    blocks_of({{9'000, 1}, ones}, row, Doubles(count, 3), device),
                                    blocks_of({ones, {90'000, 1}}, {{7, 1}}, {5}, device));
  CHECK(result.data().to_vector<double>() == Doubles(count, 30));
}

TEST_CASE("a structure that comes again is looked up, and no structure is compiled", "[blocks]") {
  const auto square = [] {
    return einsum("ij,jk", block_diagonal(test::cpu_device()), block_diagonal(test::cpu_device()));
  };
  const CacheStatistics before = cache_statistics();
  square();
  const CacheStatistics between = cache_statistics();
  square();
  CHECK(cache_statistics().memory_hits == between.memory_hits + 1);
  CHECK(cache_statistics().kernels_compiled == before.kernels_compiled);
}

TEST_CASE("a bad structure is refused with its place", "[blocks]") {
  const Device device = test::cpu_device();
  const auto refusal = [&](std::vector<Shape> sections, const std::vector<BlockStructure::Block>& blocks,
                           std::size_t size) {
    return message_of([&] { blocks_of(sections, blocks, Doubles(size), device); });
  };
  CHECK(refusal({{1, 2}, {3}}, {{0, 0}, {1, 0}, {0, 0}}, 12) == "block 2, which is [0,0], repeats block 0");
  CHECK(refusal({{1, 2}, {3}}, {{0, 1}}, 3) ==
        "block 0, which is [0,1], is out of range on axis 1, which has 1 section");
  CHECK(refusal({{1, 2}, {3}}, {{0}}, 3) == "block 0, which is [0], has 1 section number, but the tensor has 2 axes");
  CHECK(refusal({{1, -2}}, {}, 0) == "section 1 of axis 0 has the extent -2");
  CHECK(refusal({{1LL << 40}, {1LL << 40}}, {{0, 0}}, 0) == "block 0 is past the limit of 2^56 elements");
  CHECK(refusal({{1, 2}}, {{1}}, 3) ==
        "the data have the shape [3], but they need one axis, with the 2 elements of the 1 block");

  const BlockTensor a = block_diagonal(device);
  CHECK(message_of([&] { einsum("ij,j", a, blocks_of({{2, 1}}, {}, {}, device)); }) ==
        "section 0 has the extent 2 on axis 0 of operand 1, but 1 on axis 1 of operand 0");
  CHECK(message_of([&] { einsum("ij,j", a, Tensor::zeros<double>({4})); }) ==
        "axis 0 of operand 1 has the extent 4, but axis 1 of operand 0 has 3");
  const Tensor one = Tensor::zeros<double>({1});
  CHECK(message_of([&] {
          einsum_into("i", {Tensor::zeros<double>({2})}, BlockTensor({{{1, 1}}, {{0}, {1}}}, {one, one}));
        }) == "blocks 0 and 1 of the output share an element");

  std::vector<BlockStructure::Block> many(3000);
  for (std::int64_t section = 0; section < std::ssize(many); ++section) many[section] = {section};
  const BlockTensor wide = blocks_of({Shape(3000, 1)}, many, Doubles(3000), device);
  CHECK(message_of([&] {
          einsum("i,j", wide, wide);
        }).starts_with("a step of this einsum is past the limit of 4194304 blocks"));
}

}  // namespace
}  // namespace ricci
