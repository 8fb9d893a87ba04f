// The CPU's threads, as a caller sees them. This file alone is built with OpenMP.
#include <filesystem>
#include <future>
#include <iterator>
#include <thread>

#include "tests/runtime/helpers.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

std::ptrdiff_t live_threads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

struct Product {
  Tensor a = Tensor::random<float>({300, 700}, cpu_device(), 1);
  Tensor b = Tensor::random<float>({700, 200}, cpu_device(), 2);

  Floats with(int threads) const { return einsum("ik,kj->ij", {a, b}, {.threads = threads}).to_vector<float>(); }
};

TEST_CASE("a call takes as many threads as it is told to, and gives the same bits", "[cpu]") {
  if (std::thread::hardware_concurrency() == 1) skip("plans for one core need no threads");
  const Product product;
  const Floats expected = product.with(0);
  // A new thread has a new team, which ends with it.
  const auto added = std::async(std::launch::async, [&] {
                       const std::ptrdiff_t before = live_threads();
                       const bool is_alone = product.with(1) == expected && live_threads() <= before;
                       return std::pair(is_alone, product.with(40) == expected && live_threads() >= before + 30);
                     }).get();
  CHECK(added == std::pair(true, true));
  CHECK_REFUSED(product.with(-1), argument, "number of threads is -1");
  CHECK_REFUSED(product.with(1'000'000), argument, "from 1 to 1024");
}

TEST_CASE("calls inside the caller's parallel region are right", "[cpu]") {
  const Product product;
  const Floats expected = product.with(0);
  int right = 0;
#pragma omp parallel for num_threads(4) reduction(+ : right)
  for (int call = 0; call < 12; ++call) right += product.with(call % 3) == expected ? 1 : 0;
  CHECK(right == 12);
}

}  // namespace
}  // namespace ricci::test
