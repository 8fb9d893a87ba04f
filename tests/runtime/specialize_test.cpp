// When a one-shot call gets kernels of its own.
#include <thread>

#include "runtime/one_shot/planner.hpp"
#include "runtime/shape_free/library.hpp"
#include "tests/runtime/caches.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

/// Empty caches, and the settings that users have by default.
class FirstRun {
 public:
  explicit FirstRun(Device device) {
    if (runtime::find_library(device.target()) == nullptr) skip("this build has no kernels for " + device.target());
  }

  ColdCache cache;

 private:
  Setting unset_{"RICCI_SPECIALIZE", ""};
};

std::uint64_t plans_built_by(const std::function<void()>& action) { return activity_of(action)[2]; }

Floats product_of(std::int64_t rows, Device device, const Options& options = {}) {
  return einsum("ij,jk->ik", {counting({rows, 2}, device), counting({2, 2}, device)}, options).to_vector<float>();
}

DEVICE_TEST_CASE(new_shapes, "new shapes need no compiler and no file") {
  const FirstRun run(device);
  const auto call_each = [&] {
    for (std::int64_t rows = 1; rows < 40; ++rows) {
      CHECK(product_of(rows, device).back() == static_cast<float>(8 * rows - 5));
    }
  };
  CHECK(activity_of(call_each) == Activity{0, 0, 0, 0});
  CHECK_FALSE(std::filesystem::exists(run.cache.path()));
}

DEVICE_TEST_CASE(settings, "the options, and else the environment, say when to specialise") {
  const FirstRun run(device);
  CHECK(plans_built_by([&] { product_of(2, device, {.specialize = Specialize::always}); }) == 1);
  const Setting always("RICCI_SPECIALIZE", "always");
  CHECK(plans_built_by([&] { product_of(3, device); }) == 1);
  CHECK(plans_built_by([&] { product_of(4, device, {.specialize = Specialize::never}); }) == 0);

  const Setting wrong("RICCI_SPECIALIZE", "sometimes");
  CHECK_REFUSED(product_of(5, device), argument, "RICCI_SPECIALIZE");
}

DEVICE_TEST_CASE(without_jit, "without a compiler, only a call that never specialises runs unprepared") {
  const FirstRun run(device);
  const Setting off("RICCI_JIT", "off");
  CHECK_REFUSED(product_of(2, device), not_precompiled, "ij,jk->ik");
  CHECK(product_of(2, device, {.specialize = Specialize::never}) == Floats{2, 3, 6, 11});
}

DEVICE_TEST_CASE(recorded, "a shape-free call is recorded, and its precompiled plan is used from the first call") {
  const FirstRun run(device);
  const TemporaryFolder folder;
  {
    const Setting record("RICCI_RECORD", folder.path() / "calls.json");
    CHECK(plans_built_by([&] { product_of(2, device); }) == 0);
  }
  CHECK(precompile(read_file(folder.path() / "calls.json"), folder.path() / "plans", {{device.target()}}) == 1);
  CHECK(activity_of([&] { product_of(2, device, {.precompiled = folder.path() / "plans"}); }) == Activity{0, 1, 0, 0});
}

DEVICE_TEST_CASE(other_types, "statements and other types compile once for all shapes") {
  const FirstRun run(device);
  const auto call_each = [&] {
    for (std::int64_t size = 3; size < 20; ++size) {
      const Tensor numbers = Tensor::from_values(std::vector<std::int32_t>(size, 3), {size}, device);
      CHECK(einsum("i,i->", {numbers, numbers}).to_vector<std::int32_t>().front() == 9 * size);
      const Tensor doubled = Tensor::zeros<float>({size}, device);
      ricci::run("y[i] = 2 * relu(x[i])", {{"y", doubled}, {"x", counting({size}, device)}});
      CHECK(doubled.to_vector<float>().back() == static_cast<float>(2 * size - 2));
    }
  };
  CHECK(plans_built_by(call_each) == 2);
}

DEVICE_TEST_CASE(switching, "a call switches at the same place with any cache, and whatever other threads do") {
  if (device != Device::cpu() && emulated()) skip("it needs a GPU");
  const FirstRun run(device);
  const std::int64_t size = device == Device::cpu() ? 150 : 2000;
  const char* text = "ak,bka,kc->cb";
  const std::vector operands = {Tensor::random<float>({size, size}, device, 1),
                                Tensor::random<float>({19, size, size}, device, 2),
                                Tensor::random<float>({size, 3}, device, 3)};
  const auto call = [&](Specialize setting) {
    return einsum(text, operands, {.specialize = setting}).to_vector<float>();
  };
  const std::uint64_t switch_at = runtime::Planner(text, {}, operands, {}, {}).first().calls;
  REQUIRE((switch_at > 2 && switch_at < 100'000));
  const auto sequence = [&] {
    std::vector<Floats> results(switch_at + 3);
    for (Floats& result : results) result = call(Specialize::automatic);
    return results;
  };

  std::vector<Floats> cold;
  CHECK(plans_built_by([&] { cold = sequence(); }) == 1);
  std::vector<Floats> expected(switch_at, call(Specialize::never));
  expected.resize(cold.size(), call(Specialize::always));
  CHECK(expected.front() != expected.back());
  CHECK((cold == expected));

  std::vector<Floats> after_another_thread;
  std::thread([&] { after_another_thread = sequence(); }).join();
  CHECK((after_another_thread == expected));

  runtime::forget_plans();
  std::vector<Floats> from_disk;
  CHECK(plans_built_by([&] { from_disk = sequence(); }) == 0);
  CHECK((from_disk == expected));
}

TEST_CASE("a large enough call is specialised at once", "[runtime]") {
  const FirstRun run(cpu_device());
  const Tensor huge = counting({1}).as_strided({30'000, 30'000}, {0, 0});
  CHECK(runtime::Planner("ij,jk->ik", {}, std::vector{huge, huge}, {}, {}).first().calls == 0);
}

}  // namespace
}  // namespace ricci::test
