#include "runtime/cache/serialize.hpp"

#include <nlohmann/json.hpp>

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these functions in their types' namespaces.
namespace ricci {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Spec, dtype, shape, strides, alignment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Alias, output, input, is_exact)
}  // namespace ricci

namespace ricci::compiler {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, region, tensor, offset)

void to_json(nlohmann::json& json, const ScalarSpec& scalar) {
  json = {{"name", scalar.name}, {"kind", scalar.kind}};
  if (scalar.value) json["value"] = *scalar.value;
}

void from_json(const nlohmann::json& json, ScalarSpec& scalar) {
  json.at("name").get_to(scalar.name);
  json.at("kind").get_to(scalar.kind);
  if (json.contains("value")) scalar.value = json.at("value").get<std::int64_t>();
}
}  // namespace ricci::compiler

namespace ricci::ir {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checks::Fit, scalar, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checks, fits, faults)
}  // namespace ricci::ir

namespace ricci::codegen {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Geometry, blocks, threads, shared_bytes, blocks_per_multiprocessor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TensorMap, argument, offset, extents, strides, box)
}  // namespace ricci::codegen

namespace ricci::runtime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signature, inputs, outputs, scalars)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CandidateReport, family, schedule, predicted_seconds, measured_seconds, is_chosen)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepReport, description, ir, flops, bytes, predicted_seconds, declined, inputs_read,
                                   steps_read, outputs_written, candidates)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, name, family, schedule, step, binary, arguments, tensor_maps, geometry)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recipe, builder, target, signature, inputs, outputs, aliases, checks, memory_limit,
                                   workspace_bytes, steps, launches, sources)
// NOLINTEND(misc-use-internal-linkage)

using Json = nlohmann::json;

/// Rises whenever a field changes its meaning, or a new one may not be ignored.
constexpr int recipe_version = 1;

std::string serialize(const Recipe& recipe) {
  Json document = recipe;
  document["version"] = recipe_version;
  Json& binaries = document["binaries"] = Json::array();
  for (const std::string& binary : recipe.binaries) {
    binaries.push_back(Json::binary(std::vector<std::uint8_t>(binary.begin(), binary.end())));
  }
  std::string bytes;
  Json::to_msgpack(document, bytes);
  return bytes;
}

std::optional<Recipe> deserialize(std::string_view bytes) {
  try {
    const Json document = Json::from_msgpack(bytes);
    if (document.at("version") != recipe_version) return std::nullopt;
    auto recipe = document.get<Recipe>();
    for (const Json& binary : document.at("binaries")) {
      recipe.binaries.emplace_back(binary.get_binary().begin(), binary.get_binary().end());
    }
    return recipe;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace ricci::runtime
