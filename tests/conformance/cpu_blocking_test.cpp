// Einsums that are large enough for the CPU to run them in cache tiles.
#include "tests/support/catch.hpp"
#include "tests/support/check.hpp"
#include "tests/support/check_program.hpp"
#include "tests/support/devices.hpp"

namespace ricci::test {
namespace {

Problem problem(const char* expression, std::initializer_list<const char*> inputs) {
  Problem made{.expression = expression};
  for (const char* input : inputs) made.inputs.push_back(parse_spec(input));
  return made;
}

/// Checks that the plan is in cache tiles, too.
Plan blocked(const Problem& given, const std::vector<Spec>& specs, const Options& options) {
  const Plan plan = compile(given.expression, specs, options);
  CHECK(plan.explain().find("cache tiles of") != std::string::npos);
  return plan;
}

TEST_CASE("products, transposes and sums in cache tiles are right", "[cpu][conformance]") {
  const Method method{
      .make_plan = [](const Problem& given, const Options& options) { return blocked(given, given.inputs, options); }};
  for (const Problem& each :
       {problem("ik,kj->ij", {"f32[67,611]", "f32[611,83]"}), problem("ki,jk->ji", {"c128[301,45]", "c128[50,301]"}),
        problem("ik,jk->ij", {"bf16[70,300]", "f16[90,300]"}), problem("ik,kj->ij", {"f32[70,130]", "c64[130,50]"}),
        problem("aebf,fdec->dcba", {"f64[6,9,7,10]", "f64[10,5,9,11]"}),
        problem("bij,bjk->bik", {"c64[5003,3,3]", "c64[5003,3,2]"}), problem("abcd->dbca", {"f32[37,11,13,101]"}),
        problem("ab->ba", {"u8[701,533]"}), problem("ab->ba", {"c64[301,233]"}),
        problem("ak,k->a", {"f64[3,200003]", "f64[200003]"})}) {
    check(each, cpu_device(), method);
  }
}

TEST_CASE("a product with two large outputs holds its totals, and stores both", "[cpu][conformance]") {
  const auto make_plan = [](const std::string& text, const auto& names, const Options& options) {
    Plan plan = compile(text, names, options);
    CHECK(plan.kernels().size() == 1);
    CHECK(plan.explain().find("holds the totals") != std::string::npos);
    return plan;
  };
  const ProgramMethod method{.make_plan = make_plan, .most_terms = 1'000'000};
  check_program(
      {"H[m,n] = X[m,k] * W[n,k]; G[m,n] = relu(H[m,n])", "X=f64[801,50] W=f64[703,50] H=f64[801,703] G=f64[801,703]"},
      cpu_device(), method);
}

TEST_CASE("one dynamic plan runs in cache tiles at any extents", "[cpu][conformance][dynamic]") {
  const Method method{.make_plan = [](const Problem& given, const Options& options) {
    return blocked(given, {parse_spec("f32[?,?]"), parse_spec("f32[?,?]")}, options);
  }};
  for (const char* expression : {"ik,kj->ij", "ik,kj->ji"}) {
    check(problem(expression, {"f32[1,1]", "f32[1,1]"}), cpu_device(), method);
    check(problem(expression, {"f32[3,700]", "f32[700,515]"}), cpu_device(), method);
    check(problem(expression, {"f32[530,17]", "f32[17,271]"}), cpu_device(), method);
  }
}

}  // namespace
}  // namespace ricci::test
