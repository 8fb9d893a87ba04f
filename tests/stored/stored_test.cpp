// What users stored with a released Ricci goes on working. The CPU's plans need only a baseline x86-64 processor.
#include "tests/runtime/caches.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

std::filesystem::path stored_folder() { return project_file("tests/stored"); }
std::string stored_manifest() { return read_file(stored_folder() / "manifest-v1.json"); }

/// Makes the calls that the manifest lists, with no plans but the folder's.
void check_served(Device device, const std::filesystem::path& folder) {
  const ColdCache cache;
  const Setting off("RICCI_JIT", "off");
  const Setting precompiled("RICCI_PRECOMPILED", folder);

  const std::vector<Spec> specs = {parse_spec("f32[?8,2]"), parse_spec("f32[2,2]:[1,2]"), parse_spec("f32[2,?8%2]")};
  const Tensor square = counting({2, 2}, device);
  const Tensor product = Tensor::empty<float>({3, 2}, device);
  compile("ij,jk,kl->il", specs, {.device = device})
      .run({counting({3, 2}, device), square.as_strided({2, 2}, {1, 2}), square}, {product});
  CHECK(product.to_vector<float>() == Floats{6, 10, 26, 42, 46, 74});

  einsum_into(LabelLists{{{0, 1}}, {{1, 0}}}, {square}, square);
  CHECK(square.to_vector<float>() == Floats{0, 2, 1, 3});

  const Tensor y = counting({2}, device);
  const Tensor x = counting({4}, device).as_strided({3}, {1}, 1);
  const Tensor ids = Tensor::from_values(std::vector<std::int32_t>{2, 0}, {2}, device);
  run("y[i] += alpha * x[ids[i]]", {{"y", y}, {"x", x}, {"ids", ids}, {"alpha", 0.5}},
      {.precision = Precision::tf32, .memory_limit = 4096});
  CHECK(y.to_vector<float>() == Floats{1.5, 1.5});
}

DEVICE_TEST_CASE(compiling, "a manifest of version 1 compiles") {
  const TemporaryFolder folder;
  CHECK(precompile(stored_manifest(), folder.path(), {.targets = {device.target()}}) == 3);
  check_served(device, folder.path());
}

TEST_CASE("a folder of version 1 runs on the CPU", "[runtime]") {
#ifndef __x86_64__
  skip("the stored plans are for x86-64");
#endif
  check_served(cpu_device(), stored_folder());
}

TEST_CASE("a folder of version 1 runs on a GPU", "[runtime][cuda]") {
  const Device device = cuda_device();
  if (emulated() || device.target() != "sm_90a") skip("the stored cubins need a real sm_90a");
  check_served(device, stored_folder());
}

TEST_CASE("a sliced plan of version 1 is found and runs", "[runtime][cuda]") {
  const Device device = cuda_device();
  if (device.target() != "sm_90a") skip("the stored cubins are for sm_90a");
  const ColdCache cache;
  const TemporaryFolder recompiled;
  precompile(read_file(stored_folder() / "manifest-v1-sliced.json"), recompiled.path(), {.targets = {"sm_90a"}});

  // The emulator cannot run the stored cubins.
  const Setting off("RICCI_JIT", "off");
  const Options options{.precompiled = emulated() ? recompiled.path() : stored_folder(),
                        .search = {1, 2, 0.5},
                        .order = Order{{{0, 1}}, {{'i', 2}}}};
  CHECK(einsum("ij,jk->ik", {counting({3, 2}, device), counting({2, 2}, device)}, options).to_vector<float>() ==
        Floats{2, 3, 6, 11, 10, 19});
}

TEST_CASE("a folder of version 1 opens whole", "[runtime]") {
  const std::vector<CacheEntry> entries = list_cache(stored_folder());
  CHECK(entries.size() == 7);
  for (const CacheEntry& entry : entries) CHECK_NOTHROW(describe(entry));
}

}  // namespace
}  // namespace ricci::test
