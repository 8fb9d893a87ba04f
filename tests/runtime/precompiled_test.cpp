#include <fmt/core.h>

#include <complex>
#include <filesystem>

#include "tests/runtime/caches.hpp"
#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* product_manifest = R"([{"expr": "ij,jk->ik", "inputs": ["f32[2,2]", "f32[2,2]"]}])";

/// With a cache of its own, so that the folder is all that is left.
std::size_t precompile_for(Device device, std::string_view manifest, const TemporaryFolder& folder) {
  const ColdCache cache;
  return precompile(manifest, folder.path(), {.targets = {device.target()}});
}

DEVICE_TEST_CASE(serving, "a precompiled folder serves with no search and no compile, and is never written") {
  const TemporaryFolder folder;
  CHECK(precompile_for(device, product_manifest, folder) == 1);
  const CacheEntry before = list_cache(folder.path()).at(0);

  const ColdCache cache;
  const Tensor a = counting({2, 2}, device);
  const Tensor c = Tensor::empty<float>({2, 2}, device);
  const Options options{.precompiled = folder.path()};
  CHECK(activity_of([&] { CHECK(einsum("ij,jk->ik", {a, a}, options).to_vector<float>() == Floats{2, 3, 6, 11}); }) ==
        Activity{0, 1, 0, 0});
  CHECK(activity_of([&] { einsum_into("ij,jk->ik", {a, a}, c, options); }) == Activity{0, 1, 0, 0});
  CHECK(c.to_vector<float>() == Floats{2, 3, 6, 11});
  CHECK_FALSE(fs::exists(cache.path()));

  const Setting as_precompiled("RICCI_PRECOMPILED", folder.path());
  const Setting as_cache("RICCI_CACHE_DIR", folder.path());
  CHECK(einsum("ii->", a).item<float>() == 3);
  REQUIRE(list_cache(folder.path()).size() == 1);
  CHECK((list_cache(folder.path())[0].last_used == before.last_used));
}

TEST_CASE("a precompiled plan serves just the constant of its manifest", "[runtime][constant]") {
  const TemporaryFolder folder;
  precompile_for(test::cpu_device(),
                 R"json([{"expr": "y[i] = C[i,j] * x[j]", "inputs": ["C=f32[2,2]{1:-1,2:1}", "x=f32[2]"]}])json",
                 folder);
  const ColdCache cache;
  const Setting off("RICCI_JIT", "off");
  const auto apply = [&](const Floats& values) {
    return run("y[i] = C[i,j] * x[j]", {{"C", constant(Tensor::from_values(values, {2, 2}))}, {"x", counting({2})}},
               {.precompiled = folder.path()});
  };
  CHECK(apply({0, -1, 1, 0}).to_vector<float>() == Floats{-1, 0});
  CHECK_REFUSED(apply({0, 1, 1, 0}), not_precompiled, "C differs in its constant values");
}

DEVICE_TEST_CASE(reordering, "a precompiled plan serves names in any order") {
  const TemporaryFolder folder;
  precompile_for(device, R"json([{"expr": "y[i] = real(z * a[i]) - s * b[i]; t = sum[i](b[i]) + n",
      "inputs": ["z=1i", "a=f32[2]", "s=1.0", "b=f32[2]", "n=1"], "outputs": ["y=f32[2]", "t=f32[]"]}])json",
                 folder);
  const ColdCache cache;
  const Setting off("RICCI_JIT", "off");
  const Tensor y = Tensor::empty<float>({2}, device);
  const Tensor t = Tensor::empty<float>({}, device);
  run("y[i] = real(z * a[i]) - s * b[i]; t = sum[i](b[i]) + n",
      {{"t", t},
       {"n", 7},
       {"b", Tensor::from_values(Floats{10, 20}, {2}, device)},
       {"s", 0.5},
       {"y", y},
       {"z", std::complex(3.0, 9.0)},
       {"a", counting({2}, device)}},
      {.precompiled = folder.path()});
  CHECK(y.to_vector<float>() == Floats{-5, -7});
  CHECK(t.item<float>() == 37);
}

/// Calls of every form, with each thing that an entry can hold.
void work(Device device) {
  const Tensor a = counting({2, 2}, device);
  const Tensor turned = a.as_strided({2, 2}, {1, 2});
  CHECK(einsum("ij,jk->ik", {a, turned}, {.precision = Precision::tf32}).to_vector<float>() == Floats{1, 3, 3, 13});
  CHECK(einsum(LabelLists{{{7, 7}}}, {a}, {.dtype = DType::f64, .memory_limit = 4096}).item<double>() == 3);
  CHECK(einsum("λ->", a.as_strided({3}, {1}, 1)).item<float>() == 6);
  einsum_into("ij->ji", {a}, a);
  run("A[i,j] += alpha * A[j,(i+n) % 2]  # \"quoted\"\n", {{"alpha", 2.0}, {"A", a}, {"n", 1}});
  CHECK(a.to_vector<float>() == Floats{4, 8, 1, 5});
  CHECK(run_for("s = A[i,i]; t = 2 * s", {{"A", a}}, {"t", "s"}).at(0).item<float>() == 18);
}

DEVICE_TEST_CASE(recording, "what a program has recorded is all that it needs") {
  const TemporaryFolder folder;
  const fs::path manifest = folder.path() / "manifest.json";
  for (int round = 0; round < 2; ++round) {
    const ColdCache cache;
    const Setting record("RICCI_RECORD", manifest);
    work(device);
  }
  CHECK(split(read_file(manifest), '\n').size() == 6 + 3);
  CHECK(precompile_for(device, read_file(manifest), folder) == 6);

  const ColdCache cache;
  const Setting off("RICCI_JIT", "off");
  const Setting precompiled("RICCI_PRECOMPILED", fmt::format("{0}/absent:{0}", folder.path().string()));
  CHECK(activity_of([&] { work(device); }) == Activity{0, 6, 0, 0});
}

DEVICE_TEST_CASE(falling_back, "a dynamic call that took exact extents is served by what it recorded") {
  const TemporaryFolder folder;
  const fs::path manifest = folder.path() / "manifest.json";
  const Tensor x = counting({20}, device);
  const auto evens = [&] { return run("y[i] = x[2 * i]", {{"x", x}}, {.dynamic = true}).to_vector<float>().back(); };
  {
    const ColdCache cache;
    const Setting record("RICCI_RECORD", manifest);
    CHECK(evens() == 18);
    einsum("ij,jk,kl,li", std::vector(4, counting({40, 40}, device)), {.memory_limit = 1024, .dynamic = true});
  }
  CHECK(precompile_for(device, read_file(manifest), folder) == 2);

  const ColdCache cache;
  const Setting off("RICCI_JIT", "off");
  const Setting precompiled("RICCI_PRECOMPILED", folder.path());
  const auto cube = [&](std::int64_t side, std::size_t limit) {
    return einsum("ij,jk,kl,li", std::vector(4, counting({side, side}, device)),
                  {.memory_limit = limit, .dynamic = true});
  };
  CHECK(evens() == 18);
  CHECK(cube(40, 1024).size() == 1);
  // A miss gives an entry that can be compiled.
  CHECK_REFUSED(cube(100, 1024), not_precompiled, "f32[100,100]");
  CHECK_REFUSED(cube(100, 1 << 20), not_precompiled, "f32[?64,?64]");
}

TEST_CASE("recording keeps what a file held, and leaves any other file alone", "[runtime]") {
  const Tensor vector = counting({4}, cpu_device());
  const TemporaryFolder folder;
  const auto after_recording = [&](const std::string& text) {
    const ColdCache cache;
    write_file(folder.path() / "file", text);
    const Setting record("RICCI_RECORD", folder.path() / "file");
    CHECK(einsum("i->", vector).item<float>() == 6);
    return read_file(folder.path() / "file");
  };
  const std::string typed = "\xEF\xBB\xBF[\r\n {\"expr\": \"i\",  \"inputs\": [\"u8[1]\"]}";
  CHECK(after_recording(typed + "\r\n]\r\n") ==
        typed + ",\n  {\"version\":1,\"expr\":\"i->\",\"inputs\":[\"f32[4]\"]}\n]\n");
  CHECK(after_recording("notes") == "notes");
  CHECK(after_recording("{}") == "{}");
}

DEVICE_TEST_CASE(missing, "with compiling off, a miss gives the entry to add") {
  const ColdCache cache;
  const Tensor a = counting({2, 2}, device);
  const TemporaryFolder folder;
  const auto trace = [&] { return einsum("ii->", {a}, {.precompiled = folder.path()}).item<float>(); };
  const std::string entry = R"({"version":1,"expr":"ii->","inputs":["f32[2,2]"]})";
  const Setting off("RICCI_JIT", "off");
  CHECK_REFUSED(trace(), not_precompiled, "--target " + device.target() + ":\n" + entry);
  CHECK_REFUSED(einsum("i->", a), shape, "");
  precompile_for(device, '[' + entry + ']', folder);
  CHECK(trace() == 3);
}

TEST_CASE("a manifest with a mistake writes nothing", "[runtime]") {
  const TemporaryFolder folder;
  const Device device = cpu_device();
  const auto second_is = [&](std::string_view entry) {
    return precompile_for(device, fmt::format(R"([{{"expr": "i", "inputs": ["u8[1]"]}}, {}])", entry), folder);
  };
  CHECK_REFUSED(second_is(R"({"expr": "i", "input": []})"), syntax, R"(unknown key "input")");
  CHECK_REFUSED(second_is(R"({"expr": "i", "inputs": ["u8[1]"], "options": {"presicion": "fast"}})"), syntax,
                R"(unknown key "presicion")");
  CHECK_REFUSED(second_is(R"({"expr": "i", "expr": "j"})"), syntax, R"("expr" twice)");
  CHECK_REFUSED(second_is(R"({"inputs": []})"), syntax, R"(entry 2 of the manifest: it lacks the key "expr")");
  CHECK_REFUSED(second_is(R"({"expr": "i", "inputs": "u8[1]"})"), syntax, "must be a list");
  CHECK_REFUSED(second_is(R"({"version": 2, "novel": 1})"), syntax, "version 2");
  CHECK_REFUSED(second_is(R"({"expr": "y = x", "inputs": ["f32[]"]})"), syntax, "has no name");
  CHECK_REFUSED(second_is(R"({"expr": "ij", "inputs": ["u8[1]"]})"), shape, "entry 2 of the manifest");
  CHECK_REFUSED(second_is(R"({"expr": "i", "inputs": ["u8[1]"], "options": {"memory_limit": -1}})"), syntax, "not -1");
  CHECK_REFUSED(second_is(R"({"expr": "ij,jk,kl->il", "inputs": ["f32[99,99]", "f32[99,99]", "f32[99,99]"],
                              "options": {"memory_limit": 0}})"),
                memory, "entry 2 of the manifest");
  CHECK_REFUSED(second_is(""), syntax, "line 1");
  CHECK_REFUSED(second_is(std::string(100'000, '[')), limit, "deeper than");
  CHECK_REFUSED(second_is(std::string(17 << 20, ' ')), limit, "16 MiB");
  CHECK_REFUSED(precompile("{}", folder.path()), syntax, "a list of entries");
  CHECK(fs::is_empty(folder.path()));
}

DEVICE_TEST_CASE(covering, "any stored plan that can serve a call does so") {
  const TemporaryFolder folder;
  precompile_for(device, R"json([{"expr": "s = sum[i](x[i]) # all", "inputs": ["x=f32[?1024%4]"]},
                                 {"expr": "ij->j", "inputs": ["f32[2,4]@4"]}])json",
                 folder);
  const ColdCache cache;
  const Setting strict("RICCI_JIT", "strict");
  const Options options{.precompiled = folder.path()};
  const auto total = [&](std::int64_t size) {
    return run("s=sum[ i ](x[i])\n", {{"x", counting({size}, device)}}, options).item<float>();
  };
  CHECK(total(8) == 28);
  CHECK(total(4000) == 7'998'000);
  CHECK_REFUSED(total(6), not_precompiled, "the nearest plan");
  CHECK(einsum(" i j -> j", {counting({2, 4}, device)}, options).to_vector<float>() == Floats{4, 6, 8, 10});
  CHECK_REFUSED(einsum("ij->j", {counting({3, 4}, device)}, options), not_precompiled, "f32[2,4]");
}

TEST_CASE("of the stored plans that can serve, the closest does", "[runtime]") {
  const TemporaryFolder folder;
  const Device device = cpu_device();
  precompile_for(device,
                 R"([{"expr": "ij->j", "inputs": ["f32[?8,?8]"]}, {"expr": "ij->j", "inputs": ["f32[?9000,?8]"]},
                             {"expr": "ij->j", "inputs": ["f32[?8,5]"]}])",
                 folder);
  const ColdCache cache;
  const auto served = [&](std::string_view spec) {
    return compile("ij->j", {parse_spec(spec)}, {.device = device, .precompiled = folder.path()}).explain();
  };
  CHECK(mentions(served("f32[20,7]"), "f32[?8,?8]"));
  CHECK(mentions(served("f32[5000,7]"), "f32[?9000,?8]"));
  CHECK(mentions(served("f32[5000,5]"), "f32[?8,5]"));
}

TEST_CASE("a strict run takes nothing from the automatic cache", "[runtime]") {
  const ColdCache cache;
  const Tensor a = counting({2, 2}, cpu_device());
  CHECK(einsum("ii->", a).item<float>() == 3);
  runtime::forget_plans();
  const Setting strict("RICCI_JIT", "strict");
  CHECK_REFUSED(einsum("ii->", a), not_precompiled, "ii->");
}

TEST_CASE("shipped plans serve with no option set, for as long as they live", "[runtime]") {
  const TemporaryFolder folder;
  precompile_for(cpu_device(), product_manifest, folder);
  const std::string file = read_file(list_cache(folder.path()).at(0).path);
  const Tensor a = counting({2, 2});
  const Setting strict("RICCI_JIT", "strict");
  for (const bool is_embedded : {true, false}) {
    const ColdCache cache;
    CHECK_REFUSED(einsum("ij,jk->ik", a, a), not_precompiled, "ij,jk->ik");
    const ShippedPlans plans = is_embedded ? ShippedPlans::embedded({file}) : ShippedPlans::installed(folder.path());
    CHECK(einsum("ij,jk->ik", a, a).to_vector<float>() == Floats{2, 3, 6, 11});
  }
}

#ifdef __x86_64__
TEST_CASE("the best level of x86-64 that the processor has serves it", "[runtime]") {
  const Device device = cpu_device();
  const TemporaryFolder folder;
  const ColdCache cache;
  constexpr const char* text = "y[i] = log(x[i] + 1) * 0 + x[i]^2";
  precompile(fmt::format(R"([{{"expr": "{}", "inputs": ["x=f32[3]"]}}])", text), folder.path(),
             {.targets = {"x86-64", "x86-64-v3", "x86-64-v4"}});
  const Setting strict("RICCI_JIT", "strict");
  const Options options{.device = device, .precompiled = folder.path()};
  const bool has_v4 = __builtin_cpu_supports("avx512vl");
  const bool has_v3 = __builtin_cpu_supports("avx2");
  CHECK(compile(text, {{"x", parse_spec("f32[3]")}}, options).target() == (has_v4   ? "x86-64-v4"
                                                                           : has_v3 ? "x86-64-v3"
                                                                                    : "x86-64"));
  CHECK(run(text, {{"x", counting({3})}}, options).to_vector<float>() == Floats{0, 1, 4});
}
#endif

}  // namespace
}  // namespace ricci::test
