#include <nlohmann/json.hpp>

#include "runtime/recipe/serialize.hpp"
#include "tests/support/catch.hpp"

namespace ricci::test {

TEST_CASE("stored enumerations keep their values", "[runtime][stored]") {
  using Region = compiler::Location::Region;
  runtime::Recipe recipe{.launches = {{}}};
  for (const char* name :
       {"bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64", "c64", "c128"}) {
    recipe.inputs.push_back({parse_dtype(name)});
  }
  for (const Region region : {Region::input, Region::output, Region::workspace, Region::scalar, Region::fault,
                              Region::extent, Region::number, Region::blocks}) {
    recipe.launches.front().arguments.push_back({region});
  }
  const nlohmann::json stored = nlohmann::json::parse(serialize(recipe));
  for (std::size_t i = 0; i < recipe.inputs.size(); ++i) CHECK(stored["inputs"][i]["dtype"] == i);
  for (std::size_t i = 0; i < recipe.launches.front().arguments.size(); ++i) {
    CHECK(stored["launches"][0]["arguments"][i]["region"] == i);
  }
}

TEST_CASE("a payload is read up to the present version", "[runtime][stored]") {
  const auto read = [](const std::string& version) {
    return runtime::deserialize_binary(
        R"({"binaries":[{"bytes":4,"registers":7,"spilled_bytes":0}],"unknown":1,"version":)" + version + "}\ncode");
  };
  CHECK(read("1").code == "code");
  CHECK(read("1").registers == 7);
  CHECK(read("2").code == "code");
  CHECK_THROWS_WITH(read("3"), Catch::Contains("later version"));
  CHECK_THROWS_AS(read("0"), Error);
}

}  // namespace ricci::test
