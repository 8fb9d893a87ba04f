// What threads share. This file is also a program of its own, for ThreadSanitizer.
#include <future>
#include <latch>

#include "tests/runtime/caches.hpp"
#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

constexpr int threads = 4;

/// Starts them together. Catch2's assertions are for one thread alone, so each says whether all was right.
bool on_each_thread(const std::function<bool(int thread)>& work) {
  std::latch start(threads);
  std::vector<std::future<bool>> results;
  results.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    results.push_back(std::async(std::launch::async, [&, thread] {
      start.arrive_and_wait();
      return work(thread);
    }));
  }
  return std::ranges::count(results, true, &std::future<bool>::get) == threads;
}

DEVICE_TEST_CASE(one_build, "threads that want one plan build it once") {
  const ColdCache cache;
  const Tensor a = counting({5, 3}, device);
  CHECK(activity_of([&] {
          CHECK(on_each_thread([&](int) { return einsum("ij->j", a).to_vector<float>() == Floats{30, 35, 40}; }));
        }) == Activity{threads - 1, 0, 1, 1});
}

DEVICE_TEST_CASE(own_workspace, "runs of one plan at one time each have their own workspace") {
  const Spec spec{DType::f32, {64, 64}};
  const Plan transpose = compile("ij->ji", {spec}, {.device = device, .aliases = {{0, 0}}});
  REQUIRE(transpose.workspace_bytes() > 0);
  CHECK(on_each_thread([&](int thread) {
    const Tensor a = Tensor::random<float>(spec.shape, device, thread);
    const Floats before = a.to_vector<float>();
    for (int round = 0; round < 40; ++round) transpose.run({a}, {a});
    return a.to_vector<float>() == before;
  }));
}

DEVICE_TEST_CASE(churn, "threads share the caches while those are emptied") {
  const ColdCache cache;
  const TemporaryFolder folder;
  const Setting record("RICCI_RECORD", folder.path() / "manifest.json");
  CHECK(on_each_thread([&](int thread) {
    bool is_right = true;
    for (int round = 0; round < 12; ++round) {
      const int count = 2 + (thread + round) % 3;
      const Tensor sum = run("s = scale * sum[i](x[i])", {{"x", counting({count}, device)}, {"scale", 2}});
      is_right = is_right && sum.item<float>() == static_cast<float>(count * (count - 1));
      if (thread == 0) runtime::forget_plans();
      if (thread == 1) prune_cache(cache.path(), 0);
    }
    return is_right;
  }));
  CHECK(precompile(read_file(folder.path() / "manifest.json"), folder.path(), {.targets = {device.target()}}) == 3);
}

}  // namespace
}  // namespace ricci::test
