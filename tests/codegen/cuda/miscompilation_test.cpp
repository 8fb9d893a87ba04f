// The kernel library keeps clear of what NVRTC compiles wrongly: see Walk::at and with_sign. The emulator builds
// kernels with another compiler, so these tests run the PTX itself, or need a GPU.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "codegen/cuda/nest/walk.hpp"
#include "runtime/cuda/driver/nvrtc.hpp"
#include "tests/codegen/cuda/path.hpp"
#include "tests/codegen/cuda/ptx_thread.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/check_samples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

/// An expression of `turn`, and its value at each turn of a loop.
struct Turns {
  std::string expression{};
  std::vector<std::int32_t> values{};
};

/// The kernel library unrolls in both ways. {0} is the number of turns, and {1} a turn's work.
constexpr std::array unrolled_loops = {
    "RICCI_UNROLL_BY(4) for (Count turn = 0; turn < {0}; ++turn) {1}",
    "RICCI_ROLLED for (Count first = 0; first < {0}; first += 4) "
    "RICCI_UNROLL for (Count i = 0; i < 4; ++i) {{ const Count turn = first + i; {1} }}"};

void check_in_loops(const char* header, const std::vector<Turns>& samples) {
  for (const auto& [loop, index] : {std::pair(unrolled_loops[0], "int"), std::pair(unrolled_loops[1], "int"),
                                    std::pair(unrolled_loops[0], "long long")}) {
    std::string source = fmt::format(
        "using Index = {};\nconstexpr int rank = 4;\n#include \"index.cuh\"\n#include \"{}\"\n"
        "using namespace ricci;\n"
        "RICCI_DEVICE Index offset(Point p) {{ return p[0] + 67 * p[1] + 4099 * p[2] + 70001 * p[3]; }}\n",
        index, header);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const std::string work = fmt::format("ptx::store(out, {{static_cast<u32>({})}});", samples[i].expression);
      source += fmt::format("RICCI_KERNEL(1, 1) k{}(u32* out) {{ {} }}\n", i,
                            fmt::format(fmt::runtime(loop), samples[i].values.size(), work));
    }
    const std::string ptx = cuda::compile_with_nvrtc(source, "sm_80").ptx;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      CAPTURE(loop, index, samples[i].expression);
      CHECK(words_stored_by(ptx, fmt::format("k{}", i)) == samples[i].values);
    }
  }
}

}  // namespace

TEST_CASE("a walk's points are right in a loop that is partly unrolled", "[codegen]") {
  std::vector<Turns> samples;
  for (const cuda::Walk& walk : std::vector<cuda::Walk>{{{0, 16}, {1, 32}, {2, 4}},
                                                        {{1, 4, 2}, {0, 32}, {2, 12}},
                                                        {{2, 2}, {0, 8}, {3, 16}, {1, 8}},
                                                        {{3, 8}, {1, 24}, {0, 8}}}) {
    for (const int threads : {32, 64, 128}) {
      Turns& turns = samples.emplace_back(Turns{fmt::format("offset({}::at(turn * {}))", to_source(walk), threads)});
      for (std::int64_t number = 0; number < size_of(walk); number += threads) {
        turns.values.push_back(static_cast<std::int32_t>(offset_at(walk, number, {1, 67, 4099, 70001})));
      }
    }
  }
  check_in_loops("index.cuh", samples);
}

TEST_CASE("a user's division is right in a loop that is partly unrolled", "[codegen]") {
  std::vector<Turns> samples;
  for (const auto [factor, period, divisor] : {std::array{1, 64, 4}, {8, 512, 16}, {2, 256, 4}, {1, 16, 2}}) {
    Turns& turns = samples.emplace_back(Turns{fmt::format(
        "math::floor_divide(math::modulo({} * static_cast<i64>(turn), {}LL), {}LL)", factor, period, divisor)});
    for (int turn = 0; turn < 40; ++turn) turns.values.push_back(factor * turn % period / divisor);
  }
  check_in_loops("math_real.cuh", samples);
}

TEST_CASE("chains are right where an input takes many rounds to load", "[cuda][chain]") {
  const Device device = cuda_device();
  if (emulated()) skip("only a GPU runs what NVRTC makes");
  for (const Problem& chain :
       {problem("xny,zy,zwn->wxn", {"f32[8,16000,8]:[128001,8,1]", "f32[8,8]", "f32[8,8,16000]"}),
        problem("x,xny,x->n", {"c128[16]", "c128[16,12000,8]", "c128[16]"})}) {
    CHECK(find_sampled_fault(chain, device) == "");
  }
}

TEST_CASE("bytes that are loaded together keep their signs", "[codegen]") {
  using Expected = std::int32_t (*)(std::int8_t);
  const std::vector<std::pair<const char*, Expected>> samples = {
      {"math::abs(x)", [](std::int8_t x) { return std::abs(x); }},
      {"math::sign(math::neg(x))", [](std::int8_t x) { return x < 0 ? 1 : -1; }},
      {"math::floor_divide(x, i8{4})", [](std::int8_t x) { return x >> 2; }},
      {"math::max(cast<i16>(math::neg(x)), i16{9})", [](std::int8_t x) { return std::max(-x, 9); }}};
  for (const int bytes : {1, 2}) {
    std::string source = fmt::format(
        "using Index = int;\nconstexpr int rank = 1;\n#include \"math_real.cuh\"\n#include \"operand.cuh\"\n"
        "using namespace ricci;\nusing Loaded = Vector<i{}, {}, 16>;\n",
        8 * bytes, 16 / bytes);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      source += fmt::format(
          "RICCI_KERNEL(1, 1) k{}(u32* out, const Loaded* in) {{ const Loaded loaded = *in; "
          "RICCI_UNROLL for (const i8 x : loaded.item) ptx::store(out, {{static_cast<u32>({})}}); }}\n",
          i, samples[i].first);
    }
    const std::string ptx = cuda::compile_with_nvrtc(source, "sm_80").ptx;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      CAPTURE(bytes, samples[i].first);
      std::vector<std::int32_t> expected;
      for (int byte = 0; byte < 16; byte += bytes) {
        expected.push_back(samples[i].second(static_cast<std::int8_t>(loaded_word >> byte % 4 * 8)));
      }
      CHECK(words_stored_by(ptx, fmt::format("k{}", i)) == expected);
    }
  }
}

TEST_CASE("each family keeps the signs of bytes", "[cuda]") {
  using cuda::Family;
  const Device device = cuda_device();
  const ProgramProblem distances{"D[i,j] = max[k](abs(X[i,k] - Y[j,k]))", "X=i8[48,32] Y=i8[64,32]"};
  const ProgramProblem halves{"Z[i,j] = f32(-i8(X[i,j])) + Y[j,i] // 2", "X=u16[96,128] Y=i8[128,96]"};
  const ProgramProblem chain{"T[b,i,l] = max[k](A[b,i,k] - B[k,l]); D[b,i] = min[l](T[b,i,l] + C[b,l])",
                             "A=i8[70,16,16] B=i8[16,16] C=i8[70,16]", 0, Precision::full, 0};
  for (const Path& path : {Path{Family::map, "vectors of 16"}, Path{Family::reduce}, Path{Family::box}}) {
    check_programs({distances, halves}, device, program_method_for(path, Otherwise::take_any));
  }
  check_program(chain, device, program_method_for({Family::chain}));
}

TEST_CASE("a negated integer keeps its sign through minima and maxima", "[cuda]") {
  const std::string text = "a[i] = max[k](abs(X[i,k])); b[i] = min[k](min(-X[i,k], X[k,i]))";
  check_programs({{text, "X=i32[70,70] a b"}, {text, "X=i16[70,70] a b"}}, cuda_device());
}

}  // namespace ricci::test
