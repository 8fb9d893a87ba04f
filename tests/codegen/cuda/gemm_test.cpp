// The gemm family in each of its formats, and with each way in and out of its staging tiles.
#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <vector>

#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_contraction.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

using Problems = std::vector<Problem>;

void check_gemm(const std::string& schedule, const Problems& problems, bool splits_sum = false) {
  const Path path{cuda::Family::gemm, schedule, splits_sum};
  const std::optional<Device> device = device_for(path);
  if (!device) skip("this device cannot run " + to_string(path));
  INFO(to_string(path));
  check_all(problems, *device, method_for(path));
}

Problem product(const char* expression, DType type, Shape left, Shape right) {
  return {.expression = expression, .inputs = {{type, std::move(left)}, {type, std::move(right)}}};
}

Problem product(const char* expression, const char* left, const char* right, const char* output) {
  return {.expression = expression, .inputs = {parse_spec(left), parse_spec(right)}, .output = parse_spec(output)};
}

/// Each operand has its fastest axis in each group, edges are ragged, and accesses have every width.
Problems layouts(DType type) {
  return {product("mk,kn->mn", type, {264, 72}, {72, 128}),
          product("km,nk->nm", type, {40, 136}, {64, 40}),
          product("mk,nk->mn", type, {131, 134}, {35, 134}),
          product("km,kn->nm", type, {33, 70}, {33, 94}),
          product("aged,cbfg->fedcba", type, {8, 24, 3, 4}, {2, 5, 3, 24}),
          product("dac,bcd->ba", type, {8, 20, 12}, {28, 12, 8}),
          product("bmk,bkn->bmn", type, {3, 50, 44}, {3, 44, 20}),
          product("mkb,nkb->mnb", type, {20, 24, 6}, {18, 24, 6})};
}

Problems long_sums(DType type) {
  return {product("mk,kn->mn", type, {20, 3000}, {3000, 12}), product("kmj,jnk->nm", type, {37, 5, 83}, {83, 9, 37})};
}

Problems at(Precision precision, Problems problems) {
  for (Problem& problem : problems) problem.precision = precision;
  return problems;
}

}  // namespace

TEST_CASE("the gemm family splits f32", "[cuda][sample][gemm]") {
  check_gemm("3 bf16 pieces", layouts(DType::f32));
  check_gemm("3 bf16 pieces", long_sums(DType::f32), true);
  check_gemm("3 bf16 pieces",
             {product("mk,kn->mn", "f32[70,49]:[-52,1]", "f32[49,40]:[2,-100]@4", "f64[70,40]:[1,72]@8"),
              product("mk,kn->mn", "bf16[70,40]", "f32[40,64]", "f16[70,64]"),
              product("mk,kn->mn", "bf16[33,41]", "f16[41,17]@2", "f32[33,17]")});
}

TEST_CASE("the gemm family takes c64, and a real factor as it is", "[cuda][gemm]") {
  check_gemm("3 bf16 pieces", layouts(DType::c64));
  check_gemm("3 bf16 pieces", long_sums(DType::c64), true);
  check_gemm("x32, ", {product("mk,kn->mn", "f32[140,70]", "c64[70,50]", "c64[140,50]"),
                       product("mk,kn->mn", "c64[50,70]", "f32[70,140]", "c64[50,140]")});
  check_gemm("x16, ", {product("mk,kn->mn", "c64[50,70]@4", "f32[70,14]", "c128[50,14]")});
}

TEST_CASE("the gemm family multiplies bytes exactly", "[cuda][sample][gemm]") {
  check_gemm("on i8, loads in0 by TMA and loads in1 by TMA",
             {product("mk,nk->mn", "i8[140,272]", "i8[140,272]", "i32[140,140]")});
  check_gemm("on u8,", {product("km,kn->nm", "u8[70,50]", "u8[70,33]", "u8[33,50]")});
  check_gemm("u8 and i8", {product("bmk,bkn->bmn", "u8[2,20,144]", "i8[2,144,40]", "i64[2,20,40]")});
  check_gemm("i8 and u8", {product("mk,nk->mn", "i8[20,3000]@1", "u8[12,3000]", "i32[20,12]")}, true);
}

TEST_CASE("the gemm family rounds to tf32 where it may", "[cuda][gemm]") {
  check_gemm("on tf32", at(Precision::tf32, layouts(DType::f32)));
  check_gemm("on tf32", at(Precision::tf32, long_sums(DType::f32)), true);
  check_gemm("on tf32", at(Precision::tf32, {layouts(DType::c64)[0], layouts(DType::c64)[3],
                                             product("mk,kn->mn", "f32[140,70]", "c64[70,50]", "c64[140,50]")}));
}

TEST_CASE("the gemm family scales and splits in two where it may", "[cuda][gemm]") {
  check_gemm("scaled f16", at(Precision::fast, layouts(DType::f32)));
  check_gemm("scaled f16", at(Precision::fast, long_sums(DType::f32)), true);
  check_gemm("scaled f16", at(Precision::fast, {layouts(DType::c64)[1], layouts(DType::c64)[6],
                                                product("mk,kn->mn", "f32[140,70]", "c64[70,50]", "c64[140,50]")}));
}

TEST_CASE("scaled pieces keep the accuracy of f32 in norm, whatever the scale of each line", "[cuda][gemm]") {
  constexpr std::int64_t lines = 40;
  constexpr std::int64_t depth = 600;
  const Path path{cuda::Family::gemm, "scaled f16"};
  const std::optional<Device> device = device_for(path);
  if (!device) skip("this device cannot run " + to_string(path));
  const auto factor = [](std::uint64_t seed, int least, int step) {
    std::vector<float> values = Tensor::random<float>({lines, depth}, Device::cpu(), seed).to_vector<float>();
    for (int i = 0; i < lines * depth; ++i) {
      values[i] = std::ldexp(values[i], least + step * static_cast<int>(i / depth));
    }
    return values;
  };
  std::vector<float> left = factor(1, -120, 4);
  const std::vector<float> right = factor(2, 20, 1);
  left[5 * depth + 7] = std::numeric_limits<float>::infinity();

  const Problem problem = product("mk,nk->mn", DType::f32, {lines, depth}, {lines, depth});
  const Tensor output = Tensor::zeros<float>({lines, lines}, *device);
  method_for(path)
      .make_plan(problem, {.device = device, .precision = Precision::fast})
      .run({Tensor::from_values(left, {lines, depth}, *device), Tensor::from_values(right, {lines, depth}, *device)},
           {output});
  const std::vector<float> actual = output.to_vector<float>();

  for (std::int64_t m = 0; m < lines; ++m) {
    double norm = 0;
    double error = 0;
    for (std::int64_t n = 0; n < lines; ++n) {
      double sum = 0;
      for (std::int64_t k = 0; k < depth; ++k) sum += static_cast<double>(left[m * depth + k]) * right[n * depth + k];
      if (m == 5) CHECK(actual[m * lines + n] == sum);
      norm = std::hypot(norm, std::ldexp(sum, static_cast<int>(-n)));
      error = std::hypot(error, std::ldexp(actual[m * lines + n] - sum, static_cast<int>(-n)));
    }
    INFO("row " << m);
    if (m != 5) CHECK(error < 1e-6 * norm);
  }
}

TEST_CASE("the gemm family takes 16-bit floats as they are", "[cuda][gemm]") {
  for (const char* feed : {"by cp.async", "16, packs"}) {
    check_gemm(feed, layouts(DType::bf16));
    check_gemm(feed, {layouts(DType::f16)[0], layouts(DType::f16)[1]});
  }
  check_gemm("on bf16", long_sums(DType::bf16), true);
  check_gemm("f16, packs", {product("mk,kn->mn", "bf16[133,41]@2", "bf16[41,67]:[-67,1]", "bf16[133,67]@2"),
                            product("mk,kn->mn", "f16[133,41]", "f16[41,67]", "f32[133,67]:[1,133]")});
}

TEST_CASE("TMA takes 16-bit factors from where they lie", "[cuda][sample][gemm][tma]") {
  constexpr DType type = DType::bf16;
  check_gemm("loads in0 by TMA and loads in1 by TMA",
             {product("mk,nk->mn", type, {131, 200}, {300, 200}), product("km,nk->nm", type, {72, 136}, {40, 72}),
              product("bmk,bnk->bmn", DType::f16, {3, 50, 8}, {3, 20, 8}),
              product("abjmk,nbajk->abmn", type, {2, 3, 2, 30, 64}, {24, 3, 2, 2, 64}),
              product("akm,nk->amn", type, {3, 40, 64}, {16, 40}),
              product("mk,nk->mn", "bf16[70,50]:[56,1]", "bf16[44,50]:[16,1]", "f32[70,44]")});
  check_gemm("loads in0 by TMA and loads in1 by TMA", {product("mk,nk->mn", type, {20, 3000}, {12, 3000})}, true);
  check_gemm("loads in0 by TMA and loads in1 by TMA, tile 128x192", {product("km,kn->mn", type, {90, 136}, {90, 264})});
  check_gemm("loads in0 by TMA and loads in1 by TMA",
             {product("bmk,jbkn->bmjn", DType::f16, {2, 40, 72}, {3, 2, 72, 64})});
  // One staging tile takes the whole tile out, so the sums are used as soon as the last product ends.
  check_gemm("loads in0 by TMA and loads in1 by TMA, tile 128x64x",
             {product("acd,db->cba", type, {128, 6, 384}, {384, 24})});
  check_gemm("loads in0 by TMA and packs in1", {product("km,kn->mn", type, {90, 264}, {90, 33})});
  check_gemm("loads in0 by cp.async and loads in1 by TMA", {product("km,nk->mn", type, {80, 70}, {96, 80})});
}

TEST_CASE("the gemm family is right with tiles of every width", "[cuda][gemm]") {
  for (int width = 64; width <= 256; width += 32) {
    const DType type = width <= 128 ? DType::f32 : DType::bf16;
    check_gemm(fmt::format("128x{}x", width), {product("mk,kn->mn", type, {140, 300}, {300, 264})});
  }
  // More tiles than blocks, in several raster groups, so that the ring of stages runs on from one tile into the next.
  check_gemm("128x32x", {product("mk,kn->mn", DType::f32, {1700, 8}, {8, 420}),
                         product("mk,kn->mn", DType::bf16, {1700, 9}, {9, 420})});
}

TEST_CASE("consumers that play ping-pong take tiles in turn", "[cuda][sample][gemm]") {
  // Blocks get odd and even numbers of tiles, whose steps are fewer and more than the stages.
  check_gemm("by TMA, tile 64x64x64 in ping-pong", {product("mk,nk->mn", DType::bf16, {1100, 8}, {200, 8}),
                                                    product("mk,nk->mn", DType::f16, {300, 712}, {40, 712})});
  check_gemm("by cp.async and packs in1, tile 64x32x",
             at(Precision::tf32, {product("km,kn->mn", DType::f32, {70, 500}, {70, 40})}));
  check_gemm("ping-pong", long_sums(DType::bf16), true);
}

TEST_CASE("clusters of two blocks share the right factor", "[cuda][gemm]") {
  const auto check_clusters = [](const char* feeds, const Problems& problems) {
    const Path path{
        .family = cuda::Family::gemm, .schedule = fmt::format("{}, multicast", feeds), .has_slow_memory = true};
    const std::optional<Device> device = device_for(path);
    if (!device) skip("this device cannot run " + to_string(path));
    check_all(problems, *device, method_for(path));
  };
  // The second has an odd number of tiles down.
  check_clusters("loads in0 by cp.async and packs in1",
                 {product("bmk,bkn->bmn", DType::f32, {2, 140, 270}, {2, 270, 12}),
                  product("km,kn->mn", DType::f32, {40, 2100}, {40, 30})});
  check_clusters("loads in0 by TMA and loads in1 by TMA", {product("mk,nk->mn", DType::bf16, {400, 200}, {40, 200}),
                                                           product("km,kn->mn", DType::bf16, {70, 136}, {70, 200})});
}

TEST_CASE("the gemm family is right on random problems", "[cuda][gemm]") {
  std::uint64_t seed = 4000;
  for (const DType type : {DType::f32, DType::c64, DType::bf16}) {
    std::vector<Problem> problems(emulated() ? 6 : 64);
    for (Problem& each : problems) each = random_product(seed++, emulated() ? 3000 : 20000, type);
    check_random_on({cuda::Family::gemm}, problems, 0.5);
  }
}

}  // namespace ricci::test
