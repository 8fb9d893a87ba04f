// Each family with dynamic extents: one plan, run far below and above what it was tuned for.
#include <fmt/core.h>

#include <array>

#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

using cuda::Family;
using Extents = std::array<std::string, 3>;

/// The specs have {0}, {1} and {2} for extents.
void check_on(const Path& path, const char* expression, const std::vector<const char*>& specs, const Extents& dynamic,
              const std::vector<Extents>& runs) {
  INFO(to_string(path));
  const auto problem_at = [&](const Extents& extents) {
    Problem problem{.expression = expression};
    for (const char* spec : specs) {
      problem.inputs.push_back(parse_spec(fmt::format(fmt::runtime(spec), extents[0], extents[1], extents[2])));
    }
    return problem;
  };
  const std::optional<Device> able = device_for(path);
  if (!able) skip("this device cannot run " + to_string(path));
  const Device device = *able;
  const Plan plan = method_for(path).make_plan(problem_at(dynamic), {.device = device});
  for (const Extents& extents : runs) {
    check(problem_at(extents), device, {.make_plan = [&](const auto&...) { return Plan(plan); }});
  }
}

const std::vector<Extents> ragged = {{"1", "1", "1"}, {"5", "9", "3"}, {"70", "75", "33"}, {"17", "700", "9"}};

TEST_CASE("products with dynamic extents run on each path", "[codegen][cuda][dynamic]") {
  for (const Path& path : product_paths()) {
    if (path.family == Family::gemm) continue;
    const Extents typical = {"?32", path.splits_sum ? "?4096" : "?64", "?32"};
    check_on(path, "mk,kn->mn", {"f32[{0},{1}]", "f32[{1},{2}]"}, typical, ragged);
  }
}

TEST_CASE("the tensor cores take dynamic extents in each type", "[codegen][cuda][dynamic]") {
  const Path path{Family::box, "mma.sync"};
  const Extents typical = {"?64", "?64", "?64"};
  check_on(path, "awx,aub->xwub", {"f64[{1},2,{0}]", "f64[{1},3,{2}]"}, typical, ragged);
  check_on(path, "mkz,zkn->nm", {"c64[{0},{1},2]", "c64[2,{1},{2}]"}, typical, ragged);
  check_on(path, "mk,nk->mn", {"bf16[{0},{1}]", "bf16[{2},{1}]"}, typical, ragged);
  check_on(path, "mk,kn->mn", {"f16[{0},{1}]", "f16[{1},{2}]"}, {"?64", "?64%8", "?64%8"},
           {{"1", "8", "8"}, {"67", "136", "72"}});
}

TEST_CASE("the gemm family takes dynamic extents", "[codegen][cuda][dynamic][gemm]") {
  const std::vector<Extents> aligned = {{"8", "8", "8"}, {"136", "200", "72"}, {"264", "16", "296"}};
  const Extents in_vectors = {"?512%8", "?512%8", "?512%8"};
  const Extents any = {"?512", "?512", "?512"};
  check_on({Family::gemm, "by TMA"}, "mk,nk->mn", {"bf16[{0},{1}]", "bf16[{2},{1}]"}, in_vectors, aligned);
  check_on({Family::gemm, "by TMA"}, "bkm,bkn->bnm", {"f16[2,{1},{0}]", "f16[2,{1},{2}]"}, in_vectors, aligned);
  check_on({Family::gemm, "on bf16"}, "mk,kn->mn", {"bf16[{0},{1}]", "bf16[{1},{2}]"}, any, ragged);
  check_on({Family::gemm, "3 bf16 pieces"}, "mk,kn->mn", {"f32[{0},{1}]", "f32[{1},{2}]"}, any, ragged);
  check_on({Family::gemm, "3 bf16 pieces"}, "zkm,nkz->mn", {"c64[2,{1},{0}]", "c64[{2},{1},2]"}, any, ragged);
}

TEST_CASE("the warps of a large tile in f64 drift apart", "[codegen][cuda][dynamic]") {
  const Path path{Family::box, "at each warp's pace"};
  const Extents typical = {"?4096", "?4096", "?4096"};
  check_on(path, "mk,kn->mn", {"f64[{0},{1}]", "f64[{1},{2}]"}, typical, ragged);
  check_on(path, "km,nk->nm", {"c128[{1},{0}]", "c128[{2},{1}]"}, typical, ragged);
}

TEST_CASE("raster groups of tiles take dynamic extents", "[codegen][cuda][dynamic]") {
  check_on({Family::box, "in raster groups"}, "mk,kn->mn", {"f32[{0},{1}]", "f32[{1},{2}]"},
           {"?4096", "?4096", "?4096"}, {{"1", "1", "1"}, {"700", "2", "150"}, {"150", "2", "700"}});
}

TEST_CASE("transposes take dynamic extents", "[codegen][cuda][dynamic]") {
  for (const Family family : {Family::map, Family::box}) {
    check_on({family}, "abc->cab", {"u8[{0},{1},{2}]"}, {"?", "?16", "?"}, ragged);
    check_on({family}, "abc,b->cba", {"f32[{0},{1},{2}]", "f32[{1}]"}, {"?%4", "?4", "?%4"},
             {{"4", "1", "4"}, {"68", "3", "132"}});
  }
}

TEST_CASE("rows, epilogue reductions and semirings take dynamic extents", "[codegen][cuda][dynamic]") {
  const auto check_with = [](const Path& path, const char* text, const std::vector<NamedSpec>& names,
                             const std::vector<const char*>& runs) {
    const Plan plan = program_method_for(path).make_plan(text, names, {.device = cuda_device()});
    for (const char* run : runs) {
      check_program({text, run}, cuda_device(), {.make_plan = [&](const auto&...) { return Plan(plan); }});
    }
  };
  for (const char* direction : {"along them", "across them"}) {
    check_with({Family::reduce, direction}, "P[i,j] = X[i,j] / max[k](abs(X[i,k]))", {{"X", parse_spec("f32[?,?%4]")}},
               {"X=f32[1,4]", "X=f32[37,256]", "X=f32[3,9000]"});
  }
  check_with({Family::box, "epilogue reduction"}, "e[i] = max[j](A[i,k] * B[k,j])",
             {{"A", parse_spec("f64[?2048,?64]")}, {"B", parse_spec("f64[?64,200]")}},
             {"A=f64[1,1] B=f64[1,200]", "A=f64[150,37] B=f64[37,200]"});
  check_with({Family::box, "plain terms"}, "C[i,j] = min[k](A[i,k] + B[k,j])",
             {{"A", parse_spec("f32[?,?]")}, {"B", parse_spec("f32[?,?]")}},
             {"A=f32[1,1] B=f32[1,1]", "A=f32[70,37] B=f32[37,45]"});
}

}  // namespace
}  // namespace ricci::test
