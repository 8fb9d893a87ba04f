#include <initializer_list>
#include <string>
#include <vector>

#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

using cuda::Family;

void check_on(const Path& path, const std::vector<Problem>& problems) {
  const std::optional<Device> device = device_for(path);
  if (!device) skip("this device cannot run " + to_string(path));
  INFO(to_string(path));
  check_all(problems, *device, method_for(path));
}

/// Products in f32 with each operand's fastest axis in each group, with ragged edges, and with awkward views.
std::vector<Problem> f32_products() {
  return {problem("mk,kn->mn", {"f32[260,72]", "f32[72,132]"}),
          problem("km,nk->nm", {"f32[40,136]", "f32[36,40]"}),
          problem("mk,nk->mn", {"f32[131,67]", "f32[35,67]"}),
          problem("km,kn->nm", {"f32[33,70]", "f32[33,94]"}),
          problem("aebd,ce->dcba", {"f32[8,12,5,12]", "f32[24,12]"}),
          problem("aged,cbfg->fedcba", {"f32[8,24,3,4]", "f32[2,5,3,24]"}),
          problem("dac,bcd->ba", {"f32[8,20,12]", "f32[28,12,8]"}),
          problem("bmk,bkn->bmn", {"f32[3,50,40]", "f32[3,40,20]"}),
          problem("mkb,nkb->mnb", {"f32[20,24,6]", "f32[18,24,6]"}),
          problem("mk,kn->mn", {"f32[70,48]:[-52,1]", "f32[48,40]:[2,-100]@4"}, "f64[70,40]:[1,72]@8"),
          problem("mk,kn->mn", {"bf16[70,40]", "f32[40,24]"}, "f16[70,24]"),
          problem("mk,kn->mn", {"f16[33,41]", "f16[41,17]@2"})};
}

std::vector<Problem> long_sums() {
  return {problem("mk,kn->mn", {"f32[20,3000]", "f32[3000,12]"}),
          problem("kmj,jnk->nm", {"f32[37,5,83]", "f32[83,9,37]"}, "bf16[9,5]")};
}

std::vector<Problem> products_of_other_types() {
  std::vector<Problem> problems;
  for (const DType type : {DType::boolean, DType::i8, DType::u16, DType::i64, DType::f64, DType::c64, DType::c128}) {
    problems.push_back({.expression = "amk,kna->man", .inputs = {{type, {3, 37, 20}}, {type, {20, 24, 3}}}});
  }
  problems.push_back(problem("mk,kn->mn", {"c64[30,20]@4", "f64[20,14]"}));
  return problems;
}

std::vector<Problem> f64_products() {
  return {problem("mk,kn->mn", {"f64[128,200]", "f64[200,128]"}), problem("km,nk->nm", {"f64[67,131]", "f64[35,67]"}),
          problem("fbea,ecfd->dcba", {"f64[6,3,7,12]", "f64[7,5,6,6]"}),
          problem("bmk,bkn->bmn", {"f32[3,50,20]", "f64[3,20,20]@8"}, "f32[3,50,20]")};
}

}  // namespace

TEST_CASE("the map family is right", "[cuda][sample]") {
  check_on({Family::map}, {problem("ij,j->ij", {"f32[70,36]", "f32[36]"}), problem("i,j->ji", {"i8[48]", "f16[33]"}),
                           problem("ii->i", {"c128[19,19]"}), problem(",->", {"f64[]", "i32[]"}),
                           problem("bij,bjk->bik", {"f32[300,4,4]", "f32[300,4,4]"})});
}

TEST_CASE("one vector may span more than 2^31 elements", "[cuda][large]") {
  const Device device = cuda_device();
  constexpr std::int64_t stride = 800'000'000;
  const Tensor far = Tensor::empty<std::uint8_t>({4 * stride}, device).as_strided({8, 4}, {1, stride});
  const Tensor before = Tensor::random<std::uint8_t>({8, 4}, device);
  const Tensor after = Tensor::zeros<std::uint8_t>({8, 4}, device);
  copy(before, far);
  const Problem gather = {.expression = "ij->ij", .inputs = {far.spec()}};
  method_for({Family::map, "vectors of 4"}).make_plan(gather, {.device = device}).run({far}, {after});
  CHECK(after.to_vector<std::uint8_t>() == before.to_vector<std::uint8_t>());
}

TEST_CASE("the reduce family is right", "[cuda][sample]") {
  const std::vector<Problem> problems = {
      problem("ij,j->i", {"f32[37,4000]", "f32[4000]"}), problem("ij->j", {"f64[9001,12]"}),
      problem("ijk,ik->j", {"c64[50,6,70]", "f32[50,70]"}), problem("ij->j", {"i8[9000,32]"})};
  for (const bool splits : {false, true}) {
    check_on({Family::reduce, "along", splits}, problems);
    check_on({Family::reduce, "across", splits}, problems);
  }
  check_on({Family::reduce, "along", true}, {problem("i,i->", {"f32[100003]", "bf16[100003]"})});
}

TEST_CASE("the box family transposes", "[cuda][sample]") {
  check_on({Family::box}, {problem("ij->ji", {"f32[200,136]"}), problem("ij->ji", {"u8[131,67]"}),
                           problem("abcd->dbac", {"f64[6,7,10,12]"}), problem("abc->bac", {"f32[20,30,8]"}),
                           problem("abcdef->fbdaec", {"f16[4,3,8,5,2,16]"}, "c64[16,3,5,4,2,8]"),
                           problem("ij,ji->ij", {"f32[90,44]", "c128[44,90]:[-90,1]"})});
}

TEST_CASE("the box family multiplies", "[cuda]") {
  check_on({Family::box, "multiply-adds"}, f32_products());
  check_on({Family::box, "multiply-adds"}, products_of_other_types());
  check_on({Family::box, "multiply-adds", true}, long_sums());
  check_on({Family::box, "mma.sync"}, f32_products());
  check_on({Family::box, "mma.sync", true}, long_sums());
}

TEST_CASE("the box family multiplies 16-bit floats as they are", "[cuda]") {
  check_on({Family::box, "in bf16"}, {problem("mk,nk->mn", {"bf16[150,200]", "bf16[72,200]"}, "f32[150,72]"),
                                      problem("km,nk->nm", {"bf16[46,136]", "bf16[36,46]"}),
                                      problem("aebd,bce->dca", {"bf16[8,7,5,12]", "bf16[5,24,7]@2"})});
  check_on({Family::box, "in bf16", true}, {problem("mk,kn->mn", {"bf16[20,3000]", "bf16[3000,12]"})});
  check_on({Family::box, "in f16"}, {problem("mk,kn->mn", {"f16[70,300]", "f16[300,40]"}, "f32[70,40]"),
                                     problem("bmk,bnk->bnm", {"f16[3,33,41]", "f16[3,17,41]@2"})});
}

TEST_CASE("the box family multiplies f64 on the tensor cores", "[cuda][sample]") {
  check_on({Family::box, "in f64"}, f64_products());
  check_on({Family::box, "in f64", false, "sm_80"}, f64_products());
  check_on({Family::box, "in f64", true}, {problem("kmj,jnk->nm", {"f64[37,20,43]", "f64[43,18,37]"})});
}

TEST_CASE("tiles run in raster groups where a factor does not stay in the cache", "[cuda]") {
  check_on({.family = Family::box, .schedule = "in raster groups", .has_slow_memory = true},
           {problem("zakb,zkc->zacb", {"f64[2,7,16,90]", "f64[2,16,500]"})});
}

TEST_CASE("a sum of odd length in f64 can be padded with zeros", "[cuda]") {
  // The routines that write the zeros are the only maps here.
  check_on({Family::box, "for each thread"}, {problem("mk,kn->mn", {"f64[130,129]", "f32[129,131]"}),
                                              problem("zjmk,knj->zmn", {"f64[2,5,64,27]", "f64[27,128,5]"})});
}

TEST_CASE("the box family multiplies complex numbers on the tensor cores", "[cuda]") {
  check_on({Family::box, "in f64"},
           {problem("mk,kn->mn", {"c128[70,52]", "c128[52,44]"}),
            problem("amk,kna->man", {"c128[3,37,20]@8", "c64[20,24,3]"}),
            problem("mk,kn->mn", {"c64[30,20]@4", "f64[20,14]"}), problem("km,nk->mn", {"f64[21,50]", "c128[30,21]"})});
  check_on({Family::box, "in tf32"}, {problem("mk,kn->mn", {"c64[70,52]", "c64[52,44]"}),
                                      problem("aged,cbg->edcba", {"c64[8,21,3,4]@4", "c64[2,5,21]"}, "c128[3,4,2,5,8]"),
                                      problem("mk,kn->mn", {"c64[30,20]", "f16[20,14]"})});
}

TEST_CASE("schedules for sm_80 are right", "[cuda]") {
  check_on({Family::box, "mma.sync", false, "sm_80"}, f32_products());
}

TEST_CASE("tf32 precision is right to its own bound", "[cuda]") {
  Problem rounded = problem("mk,kn->mn", {"f32[70,48]", "f32[48,40]"});
  rounded.precision = Precision::tf32;
  Problem complex = problem("mk,kn->mn", {"c64[40,48]", "c64[48,20]"});
  complex.precision = Precision::tf32;
  check_on({Family::box, "mma.sync"}, {rounded, complex});
}

TEST_CASE("every family is right on random problems", "[cuda]") {
  const int count = emulated() ? 16 : 96;
  const ProblemLimits any = {.size = 20000, .max_operands = 2};
  const ProblemLimits products = {.size = 200000, .min_operands = 2, .max_operands = 2, .dtypes = {DType::f32}};
  check_random_on({Family::reduce}, random_problems(1000, count, any), 0.25);
  check_random_on({Family::box}, random_problems(2000, count, any), 0.25);
  check_random_on({Family::box, "mma.sync"}, random_problems(3000, count, products), 0.25);
  ProblemLimits others = products;
  others.size = 50000;
  others.dtypes = {DType::f16, DType::bf16, DType::f64, DType::c64, DType::c128};
  check_random_on({Family::box, "mma.sync"}, random_problems(3500, count, others), 0.25);
}

}  // namespace ricci::test
