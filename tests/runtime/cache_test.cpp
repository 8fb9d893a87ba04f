#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>

#include "runtime/base/bounded_map.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/cache/disk.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/recipe/serialize.hpp"
#include "tests/runtime/caches.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/files.hpp"

namespace ricci::test {
namespace {

namespace fs = std::filesystem;
using runtime::EntryKind;

DEVICE_TEST_CASE(levels, "a plan comes from memory, then from disk, then from stored binaries") {
  const ColdCache cache;
  const Tensor a = counting({2, 2}, device);
  const auto multiply = [&] { CHECK(einsum("ij,jk->ik", a, a).to_vector<float>() == Floats{2, 3, 6, 11}); };
  const auto plan = [&] { return compile("ij,jk->ik", {{DType::f32, {2, 2}}, a.spec()}, {.device = device}); };
  CHECK(activity_of(multiply) == Activity{0, 0, 1, 1});
  CHECK(activity_of(multiply) == Activity{1, 0, 0, 0});
  CHECK(activity_of(plan) == Activity{1, 0, 0, 0});
  CHECK(activity_of([&] { einsum("ab,bc->ac", a, a); }) == Activity{0, 0, 1, 0});

  const Plan built = plan();
  runtime::forget_plans();
  CHECK(activity_of(multiply) == Activity{0, 1, 0, 0});
  for (const ReportFormat format : {ReportFormat::text, ReportFormat::json, ReportFormat::dot}) {
    CHECK(plan().explain(format) == built.explain(format));
  }
  CHECK(plan().kernels().at(0).source() == built.kernels().at(0).source());

  runtime::forget_plans();
  for (const fs::path& entry : cache.entries("plans")) fs::resize_file(entry, 100);
  CHECK(activity_of(multiply) == Activity{0, 0, 1, 0});
}

TEST_CASE("a plan for a bare target serves a device of that target", "[runtime][cuda]") {
  const ColdCache cache;
  const Device device = cuda_device();
  const Tensor a = counting({2, 2}, device);
  compile("ij,jk->ik", {a.spec(), a.spec()}, {.target = device.target()});
  CHECK(activity_of([&] { CHECK(einsum("ij,jk->ik", a, a).to_vector<float>() == Floats{2, 3, 6, 11}); }) ==
        Activity{0, 1, 0, 0});
}

TEST_CASE("a stored plan serves only a device that it fits, and that has no more room than it had", "[runtime]") {
  const ColdCache cache;
  const Spec spec{DType::f32, {12, 12}};
  const auto plans_built = [&](std::int64_t limit) {
    runtime::forget_plans();
    const runtime::Problem problem{.expression = "ij,jk,kl->il",
                                   .target = cpu_device().target(),
                                   .memory_limit = limit,
                                   .limit_is_default = true,
                                   .inputs = {spec, spec, spec}};
    return activity_of([&] { runtime::find_plan(problem); })[2];
  };
  CHECK(plans_built(1 << 20) == 1);
  CHECK(plans_built(1 << 19) == 0);
  CHECK(plans_built(1 << 21) == 1);
  CHECK(plans_built(1 << 20) == 0);
  CHECK_REFUSED(plans_built(0), memory, "no order of contraction fits");
  CHECK(cache.entries("plans").size() == 1);
}

TEST_CASE("a plan from another build of Ricci is replaced", "[runtime]") {
  const ColdCache cache;
  const auto build = [] { compile("ij->j", {{DType::f32, {5, 3}}}, {.device = cpu_device()}); };
  build();
  const fs::path path = cache.entries("plans").at(0);
  std::string body = read_file(path);
  body.resize(body.size() - runtime::digest_length);
  body.at(body.find(runtime::backend_for("cpu").provenance("cpu").builder)) ^= 1;
  write_file(path, body + runtime::digest(body));

  for (const Activity& expected : {Activity{0, 0, 1, 0}, Activity{0, 1, 0, 0}}) {
    runtime::forget_plans();
    CHECK(activity_of(build) == expected);
  }
}

TEST_CASE("a failure is not remembered", "[runtime]") {
  const ColdCache cache;
  const auto build = [device = cpu_device()] { compile("ij->k", {{DType::f32, {5, 3}}}, {.device = device}); };
  CHECK(activity_of([&] {
          CHECK_THROWS_AS(build(), Error);
          CHECK_THROWS_AS(build(), Error);
        }) == Activity{});
}

TEST_CASE("each part of a problem changes its key", "[runtime]") {
  using runtime::Problem;
  const Spec spec{DType::f32, {2, 3}};
  const std::vector<Spec> others = {{DType::i32, {2, 3}},        {DType::f32, {3, 2}},    {DType::f32, {2, 3}, {1, 2}},
                                    {DType::f32, {2, 3}, {}, 4}, parse_spec("f32[?2,3]"), parse_spec("f32[2,?3]"),
                                    parse_spec("f32[?2%2,3]")};
  const std::vector<LabelLists> lists = {{}, {{{0, 1}}}, {{{0}, {1}}}, {{{0, 1}}, LabelLists::Term{}}, {{{0}}, {{1}}}};
  std::vector<Problem> problems = {{""},
                                   {"ij"},
                                   {.expression = "ij", .target = "sm_80"},
                                   {.expression = "ij", .precision = Precision::tf32},
                                   {.expression = "ij", .dtype = DType::boolean},
                                   {.expression = "ij", .dtype = DType::f64},
                                   {.expression = "ij", .memory_limit = 1},
                                   {.expression = "ij", .inputs = {spec}},
                                   {.expression = "ij", .outputs = {spec}},
                                   {.expression = "ij", .aliases = {{0, 0}}},
                                   {.expression = "ij", .aliases = {{0, 0, true}}},
                                   {.expression = "ij", .aliases = {{0, 1}}}};
  const std::vector<runtime::Signature> signatures = {{{"A"}, {"B"}},
                                                      {{"B"}, {"B"}},
                                                      {{"A"}, {"C"}},
                                                      {{"A"}, {"B"}, {{"n", DType::f64}}},
                                                      {{"A"}, {"B"}, {{"m", DType::f64}}},
                                                      {{"A"}, {"B"}, {{"n", DType::c128}}},
                                                      {{"A"}, {"B"}, {{"n", DType::i64, 1}}},
                                                      {{"A"}, {"B"}, {{"n", DType::i64, 2}}}};
  for (const auto& signature : signatures) problems.push_back({"ij", signature, "", {}, {}, 1, false, {spec}});
  for (const Spec& other : others) problems.push_back({.expression = "ij", .inputs = {other}});
  for (const LabelLists& labels : lists) problems.push_back({labels});
  std::set<std::string> in_memory;
  std::set<std::string> on_disk;
  for (Problem& problem : problems) {
    if (problem.target.empty()) problem.target = "cpu";
    in_memory.insert(runtime::key_of(problem));
    on_disk.insert(runtime::stored_key(problem));
  }
  CHECK(in_memory.size() == problems.size());
  CHECK(on_disk.size() == problems.size());
}

TEST_CASE("an entry is found only whole, under its own key", "[runtime]") {
  const ColdCache cache;
  const std::string payload("pay\0load", 8);
  runtime::write_entry(EntryKind::binary, "key", payload);
  CHECK(runtime::read_entry(EntryKind::binary, "key") == payload);
  CHECK_FALSE(runtime::read_entry(EntryKind::plan, "key"));
  REQUIRE(cache.entries("binaries").size() == 1);
  const fs::path path = cache.entries("binaries")[0];
  const std::string entry = read_file(path);
  CHECK(entry.starts_with("ricci 1 3\nkey" + payload));

  for (std::size_t position = 0; position < entry.size(); ++position) {
    std::string flipped = entry;
    flipped[position] ^= 2;
    for (const std::string& damaged : {flipped, entry.substr(0, position)}) {
      write_file(path, damaged);
      CHECK_FALSE(runtime::read_entry(EntryKind::binary, "key"));
    }
  }

  fs::remove(path);
  runtime::write_entry(EntryKind::binary, "kez", payload);
  fs::rename(cache.entries("binaries").at(0), path);
  CHECK_FALSE(runtime::read_entry(EntryKind::binary, "key"));
  CHECK_REFUSED(runtime::deserialize(payload), file, "no first line");
}

TEST_CASE("a stored integer is never read from a float", "[runtime]") {
  const auto read = [](const std::string& bytes, const std::string& registers) {
    return runtime::deserialize_binary(R"({"version":1,"binaries":[{"spilled_bytes":0,"bytes":)" + bytes +
                                       R"(,"registers":)" + registers + "}]}\ncode");
  };
  CHECK(read("4", "32").registers == 32);
  CHECK_REFUSED(read("2e112", "32"), file, "no integer");
  CHECK_REFUSED(read("4", "-1e30"), file, "no integer");
}

TEST_CASE("the cache is private, and ignores what others could write", "[runtime]") {
  const ColdCache cache;
  runtime::write_entry(EntryKind::plan, "key", "payload");
  CHECK(fs::status(cache.path()).permissions() == fs::perms::owner_all);
  fs::permissions(cache.entries("plans").at(0), fs::perms::others_write, fs::perm_options::add);
  CHECK_FALSE(runtime::read_entry(EntryKind::plan, "key"));
}

TEST_CASE("a cache that cannot be written does not stop a call", "[runtime]") {
  const ColdCache cache;
  write_file(cache.path(), "a file in the folder's place");
  const Tensor vector = counting({4}, cpu_device());
  CHECK(einsum("i->", vector).item<float>() == 6);
  CHECK(read_file(cache.path()) == "a file in the folder's place");
}

DEVICE_TEST_CASE(vanishing, "a cache that has vanished is made again") {
  const ColdCache cache;
  const Tensor vector = counting({4}, device);
  CHECK(einsum("i->", vector).item<float>() == 6);
  fs::remove_all(cache.path());
  CHECK(einsum("i->", vector).item<float>() == 6);
  CHECK(einsum("i,i->", vector, vector).item<float>() == 14);
  CHECK(cache.entries("plans").size() == 1);
}

TEST_CASE("an entry of another format version is a miss, even with a right checksum", "[runtime]") {
  const ColdCache cache;
  const Tensor vector = counting({4}, cpu_device());
  const auto sum = [&] { CHECK(einsum("i->", vector).item<float>() == 6); };
  sum();
  const fs::path path = cache.entries("plans").at(0);
  for (const std::string mark : {"ricci 1", "\"version\":1"}) {
    std::string body = read_file(path);
    body.resize(body.size() - runtime::digest_length);
    body.at(body.find(mark) + mark.size() - 1) = '2';
    write_file(path, body + runtime::digest(body));
    runtime::forget_plans();
    CHECK(activity_of(sum) == Activity{0, 0, 1, 0});
  }
}

TEST_CASE("the folder keeps to its limit by losing what was used least lately", "[runtime]") {
  const ColdCache cache;
  const Setting limit("RICCI_CACHE_MIB", "1");
  const std::string payload(100'000, 'x');
  const auto holds = [](int key) { return runtime::read_entry(EntryKind::binary, std::to_string(key)).has_value(); };
  for (int key = 0; key < 30; ++key) {
    runtime::write_entry(EntryKind::binary, std::to_string(key), payload);
    std::uintmax_t bytes = 0;
    for (const CacheEntry& entry : list_cache(cache.path())) {
      bytes += entry.bytes;
      fs::last_write_time(entry.path, entry.last_used - std::chrono::seconds(1));
    }
    CHECK(bytes <= 1 << 20);
    CHECK(holds(0));
  }
  CHECK(holds(29));
  CHECK(holds(23));
  CHECK_FALSE(holds(1));

  runtime::write_entry(EntryKind::binary, "too large", std::string(1 << 20, 'x'));
  CHECK(holds(29));
  const Setting misspelt("RICCI_CACHE_MIB", "1GB");
  CHECK_REFUSED(cache_limit(), argument, "RICCI_CACHE_MIB");
}

TEST_CASE("a map in memory forgets what was used least lately", "[runtime]") {
  runtime::BoundedMap<int, 2> map;
  map.put("a", 1);
  map.put("b", 2);
  CHECK(*map.find("a") == 1);
  map.put("c", 3);
  CHECK(map.find("b") == nullptr);
  map.put("c", 4);
  CHECK(*map.find("a") == 1);
  CHECK(*map.find("c") == 4);
}

}  // namespace
}  // namespace ricci::test
