// Precompiled plans of an earlier revision. They are made by taking the revision off plans of the present one.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "runtime/cache/entry.hpp"
#include "runtime/recipe/serialize.hpp"
#include "tests/runtime/caches.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

template <class Change>
void change_plans(const std::filesystem::path& folder, const Change& change) {
  for (const CacheEntry& file : list_cache(folder)) {
    if (file.kind != CacheEntry::Kind::plan) continue;
    const std::string bytes = read_file(file.path);
    const auto [key, payload] = runtime::decode(bytes);
    runtime::Recipe recipe = runtime::deserialize(payload);
    change(recipe);
    std::ofstream(file.path, std::ios::binary) << runtime::encode({key, serialize(recipe)});
  }
}

void precompile_old(const TemporaryFolder& folder, std::string_view text, std::string_view rest) {
  precompile(fmt::format(R"([{{"expr": "{}", "inputs": {}}}])", text, rest), folder.path(),
             {.targets = {cpu_device().target()}});
  change_plans(folder.path(), [](runtime::Recipe& recipe) { recipe.revision = 1; });
}

bool is_renewed(std::string_view text, std::string_view rest = R"(["X=f32[4,4]", "s=1.0"])") {
  const TemporaryFolder folder;
  precompile_old(folder, text, rest);
  const bool was_outdated = renew_cache(folder.path()) == 1;
  CHECK(renew_cache(folder.path()) == 0);
  return was_outdated;
}

TEST_CASE("only the plans that a mended fault may touch are renewed", "[runtime]") {
  CHECK_FALSE(is_renewed("ij,jk->ik", R"(["f32[?,4]", "f32[4,4]"])"));
  CHECK_FALSE(is_renewed("Y[i,j] = gelu(s * X[i,k] * X[k,j] + X[i,j])"));
  CHECK_FALSE(is_renewed("E[i,j] = exp(X[i,j] - max[k](X[i,k])); P[i,j] = s * E[i,j] / sum[k](E[i,k])"));
  CHECK_FALSE(is_renewed("C[i,j] = X[i,j] - mean[k](X[i,k]); Y[i,j] = C[i,j] * rsqrt(mean[k](C[i,k]^2) + s)"));

  CHECK(is_renewed("Z[i,j] = X[i,j] * s; Y[i,j] = exp(Z[i,j] - max[k](Z[i,k]))"));
  CHECK(is_renewed("Y[i,j] = sqrt(X[i,j] * X[i,j] - s * X[j,i])"));
  CHECK(is_renewed("Z[i,j] = X[i,j] / s; Y[i,j] = Z[i,k] * X[k,j]"));
  CHECK(is_renewed("t = 2 * s; Y[i,j] = t * X[i,j]"));
  CHECK(is_renewed("Y[i,j] = X[i,j] * s * 2^-i"));
  CHECK(is_renewed("i->", R"(["i8[4]"], "outputs": ["i32[]"])"));
  CHECK(is_renewed("i->", R"(["f32[?]"])"));
}

TEST_CASE("a chain is renewed if NVRTC may have compiled its walks wrongly", "[runtime][cuda]") {
  const auto renewed = [](std::string_view walk) {
    const TemporaryFolder folder;
    precompile(R"([{"expr": "ij->ji", "inputs": ["f32[2,2]"]}])", folder.path(), {.targets = {"sm_90a"}});
    change_plans(folder.path(), [&](runtime::Recipe& recipe) {
      recipe.revision = 1;
      recipe.launches[0].family = "chain";
      recipe.sources[0] += fmt::format("  using Accesses = Walk<{}>;\n", walk);
    });
    return renew_cache(folder.path()) == 1;
  };
  cuda_device();
  CHECK(renewed("Along<0, 8>, Along<1, 64, 2>, Along<2, 5>"));
  CHECK_FALSE(renewed("Along<0, 8>, Along<1, 6>, Along<2, 4>, Along<3, 2>"));
}

TEST_CASE("an outdated plan is compiled again, or refused with the way to renew it", "[runtime]") {
  const std::string program = "y[i] = a[i] * a[i] - b[i] * b[i]";
  const TemporaryFolder folder;
  precompile_old(folder, program, R"(["a=f32[4]", "b=f32[4]"])");
  const auto call = [&] { run(program, {{"a", counting({4})}, {"b", counting({4})}}, {.precompiled = folder.path()}); };
  {
    const ColdCache cache;
    CHECK(activity_of(call) == Activity{0, 0, 1, 1});
  }
  {
    const ColdCache cache;
    const Setting off("RICCI_JIT", "off");
    CHECK_REFUSED(call(), not_precompiled, "ricci cache renew --cache " + folder.path().string());
  }
  renew_cache(folder.path());
  const ColdCache cache;
  const Setting off("RICCI_JIT", "off");
  CHECK(activity_of(call) == Activity{0, 1, 0, 0});
}

DEVICE_TEST_CASE(old_update, "a released plan leaves its operand whole when a gather fails") {
  if (device != Device::cpu() && (emulated() || device.target() != "sm_90a")) {
    skip("the stored cubins need a real sm_90a");
  }
#ifndef __x86_64__
  skip("the stored plans are for x86-64");
#endif
  const ColdCache cache;
  const Setting off("RICCI_JIT", "off");
  const Tensor y = counting({2}, device);
  const std::vector<Binding> bindings = {{"y", y},
                                         {"x", counting({4}, device).as_strided({3}, {1}, 1)},
                                         {"ids", Tensor::from_values(std::vector<std::int32_t>{2, 7}, {2}, device)},
                                         {"alpha", 0.5}};
  const Options options{
      .precision = Precision::tf32, .memory_limit = 4096, .precompiled = project_file("tests/stored")};
  CHECK_REFUSED(run("y[i] += alpha * x[ids[i]]", bindings, options), argument, "ids holds a position outside");
  CHECK(y.to_vector<float>() == Floats{0, 1});
}

TEST_CASE("another NVRTC replaces a cached plan", "[runtime][cuda]") {
  const ColdCache cache;
  const auto built = [] {
    runtime::forget_plans();
    return activity_of([] { compile("ij->ji", {parse_spec("f32[2,2]")}, {.device = cuda_device()}); })[2];
  };
  CHECK(built() == 1);
  CHECK(built() == 0);
  change_plans(cache.path(), [](runtime::Recipe& recipe) { recipe.compiler = "an older one"; });
  CHECK(built() == 1);
}

TEST_CASE("a cached plan does not serve a call whose output changes its meaning", "[runtime]") {
  const ColdCache cache;
  const std::string program = "y[i] = pad(w[k], 1) * x[2*i + k]";
  const Tensor w = counting({2}, cpu_device());
  const Tensor x = counting({5});
  CHECK(run(program, {{"w", w}, {"x", x}}).to_vector<float>() == Floats{1, 3});
  CHECK(run(program, {{"w", w}, {"x", x}, {"y", Tensor::empty<float>({2}, Device::cpu())}}).to_vector<float>() ==
        Floats{3, 7});
}

}  // namespace
}  // namespace ricci::test
