// One-shot einsums that must run on the kernels that ship compiled.

#include <vector>

#include "compiler/shape_free/form.hpp"
#include "runtime/shape_free/library.hpp"
#include "tests/conformance/conformance.hpp"
#include "tests/runtime/caches.hpp"
#include "tests/support/check_samples.hpp"
#include "tests/support/random_contraction.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/skip.hpp"
#include "tests/support/trial.hpp"

namespace ricci::test {
namespace {

const std::vector<DType> shipped_types(shape_free::types.begin(), shape_free::types.end());

void check_shape_free(const std::vector<Problem>& problems, Device device, decltype(find_fault)* find = find_fault) {
  if (runtime::find_library(device.target()) == nullptr) skip("this build has no kernels for " + device.target());
  const ColdCache cache;
  const auto check_each = [&] {
    report_faults(problems.size(),
                  [&](std::size_t i) { return find(problems[i], device, {.one_shot = Specialize::never}); });
  };
  const Activity activity = activity_of(check_each);
  CHECK(activity[2] == 0);
  CHECK(activity[3] == 0);
}

/// Without those that ask for a type which the kernels lack.
std::vector<Problem> of_shipped_types(std::vector<Problem> problems) {
  std::erase_if(problems, [](const Problem& problem) {
    return std::ranges::count(shipped_types, problem.dtype.value_or(DType::f32)) == 0 ||
           std::ranges::count(shipped_types, problem.output->dtype) == 0;
  });
  return problems;
}

RICCI_CONFORMANCE_TEST("shape-free kernels serve random einsums", "[random][shape_free]") {
  const int share = is_emulated(device) ? 10 : 1;
  const auto check_random = [&](std::uint64_t seed, int count, ProblemLimits limits) {
    limits.dtypes = shipped_types;
    check_shape_free(of_shipped_types(random_problems(seed, count / share, limits)), device);
  };
  check_random(9'000'000, 1500, {.size = 3000});
  check_random(9'100'000, 100, {.size = 10'000, .min_operands = 5, .max_operands = 8});
  check_random(9'200'000, 60, {.size = 400'000, .max_operands = 2});
}

RICCI_CONFORMANCE_TEST("shape-free kernels serve large products", "[random][shape_free]") {
  for (const Device each : device == Device::cpu() ? std::vector{device} : cuda_devices()) {
    std::vector<Problem> problems(is_emulated(device) ? 6 : 120);
    for (std::size_t seed = 0; seed < problems.size(); ++seed) {
      problems[seed] =
          random_product(seed, is_emulated(device) ? 30'000 : 200'000, shipped_types[seed % shipped_types.size()]);
    }
    check_shape_free(of_shipped_types(problems), each, find_sampled_fault);
  }
}

RICCI_CONFORMANCE_TEST("shape-free kernels cut a long sum into parts, evenly or not", "[shape_free]") {
  const std::int64_t length = is_emulated(device) ? 60'000 : 600'000;
  check_shape_free({{"k,k->", {{DType::f32, {length}}, {DType::f32, {length}}}},
                    {"k->", {{DType::bf16, {length + 1}}}},
                    {"km,kn->mn", {{DType::f64, {length / 10 + 7, 3}}, {DType::f64, {length / 10 + 7, 5}}}},
                    {"aib,bja->ij", {{DType::c64, {101, 2, length / 1000}}, {DType::c64, {length / 1000, 3, 101}}}}},
                   device);
}

RICCI_CONFORMANCE_TEST("shape-free kernels take tensors of many short axes", "[shape_free]") {
  const Spec state{DType::c128, Shape(12, 2)};
  check_shape_free({{"xybh,abcdefghijkl->axcdefgyijkl", {{DType::c128, Shape(4, 2)}, state}},
                    {"abcdefghijkl->lbjdhfgeicka", {state}},
                    {"abcdefghijkl,lkcdefghijyz->zaby", {state, state}}},
                   device);
}

}  // namespace
}  // namespace ricci::test
