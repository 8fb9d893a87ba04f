#include "runtime/recipe/serialize.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/recipe/soundness.hpp"
#include "runtime/recipe/stored_json.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these functions in their types' namespaces.
namespace ricci {
RICCI_STORE(DynamicAxis, axis, multiple)
RICCI_STORE(Spec, dtype, shape, strides, alignment, dynamic)
RICCI_STORE(Alias, output, input, is_exact)
RICCI_STORE(Slice, label, thickness)
RICCI_STORE(Order, path, slices)
}  // namespace ricci

namespace ricci::ir {
RICCI_STORE(Checks::Fit, scalar, type)
RICCI_STORE(Checks, fits, faults)
RICCI_STORE(Parameter, typical, multiple, least)
RICCI_STORE(Size::Term, parameters, factor, multiple)
RICCI_STORE(Size, value, terms)
}  // namespace ricci::ir

namespace ricci::order {
RICCI_STORE(SlicedTree, pairs, thicknesses)
}  // namespace ricci::order

namespace ricci::compiler {
RICCI_STORE(Loop::Cut, label, thickness, count)
RICCI_STORE(Loop::Condition, cut, first, last)
RICCI_STORE(Loop::Move, argument, cut, bytes)
RICCI_STORE(Loop::Member, conditions, moves)
RICCI_STORE(Loop, cuts, first, members, overhead)
RICCI_STORE(Layout, shape, strides)
RICCI_STORE(Dynamics, parameters, inputs, outputs, slots)
RICCI_STORE(Location, region, tensor, offset)

void to_json(runtime::StoredJson& json, const ScalarSpec& scalar) {
  json = {{"name", scalar.name}, {"kind", scalar.kind}};
  if (scalar.value) json["value"] = *scalar.value;
}

void from_json(const runtime::StoredJson& json, ScalarSpec& scalar) {
  json.at("name").get_to(scalar.name);
  json.at("kind").get_to(scalar.kind);
  if (json.contains("value")) scalar.value = json.at("value").get<std::int64_t>();
}
}  // namespace ricci::compiler

namespace ricci::codegen {
RICCI_STORE(Grid::Axis, extent, tile)
RICCI_STORE(Grid, axes, tiles_each, copies)
RICCI_STORE_WITH(NLOHMANN_JSON_FROM_WITH_DEFAULT, Geometry, blocks, threads, shared_bytes, blocks_per_multiprocessor,
                 cluster, can_start_early, grid)
RICCI_STORE(Cost, flops, bytes, seconds)
RICCI_STORE(Binary, registers, spilled_bytes)
RICCI_STORE(TensorMap, argument, offset, extents, strides, box)
}  // namespace ricci::codegen

namespace ricci::runtime {

RICCI_STORE(Signature, inputs, outputs, scalars)
RICCI_STORE(CandidateReport, family, schedule, predicted_seconds, measured_seconds, is_chosen)
RICCI_STORE(StepReport, description, elided, ir, flops, bytes, predicted_seconds, declined, inputs_read, steps_read,
            outputs_written, candidates)
RICCI_STORE(Launch, name, family, schedule, step, binary, arguments, tensor_maps, geometry, cost)
RICCI_STORE(Recipe, builder, target, kernel_library, features, signature, inputs, outputs, aliases, checks, dynamics,
            memory_limit, workspace_bytes, steps, launches, sources)
// NOLINTEND(misc-use-internal-linkage)

namespace {

using Json = StoredJson;

/// Rises whenever a field changes its meaning, or a new one may not be ignored.
constexpr int payload_version = 1;

std::string join(Json head, std::span<const codegen::Binary> binaries) {
  head["version"] = payload_version;
  Json& list = head["binaries"] = Json::array();
  for (const codegen::Binary& binary : binaries) list.emplace_back(binary)["bytes"] = binary.code.size();
  std::string payload = head.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  for (const codegen::Binary& binary : binaries) payload += binary.code;
  return payload;
}

/// Calls `take` with the line of JSON and the binaries.
template <class Take>
auto split(std::string_view payload, const Take& take) try {
  const std::size_t line_end = payload.find('\n');
  if (line_end == std::string_view::npos) fail(ErrorKind::file, "its payload has no first line");
  const Json head = Json::parse(payload.substr(0, line_end));
  if (head.at("version") != payload_version) fail(ErrorKind::file, "its payload is of a later version of Ricci");

  payload.remove_prefix(line_end + 1);
  std::vector<codegen::Binary> binaries;
  for (const Json& figures : head.at("binaries")) {
    const auto bytes = figures.at("bytes").get<std::size_t>();
    if (bytes == 0 || bytes > payload.size()) fail(ErrorKind::file, "the length of a binary is wrong");
    binaries.emplace_back(figures.get<codegen::Binary>()).code = payload.substr(0, bytes);
    payload.remove_prefix(bytes);
  }
  return take(head, std::move(binaries));
} catch (const Json::exception& error) {
  fail(ErrorKind::file, "its payload is malformed: {}", error.what());
}

}  // namespace

std::string serialize(const Recipe& recipe) {
  Json head = recipe;
  head["revision"] = recipe.revision;
  head["compiler"] = recipe.compiler;
  head["loops"] = recipe.loops;
  head["order"] = recipe.order;
  return join(std::move(head), recipe.binaries);
}

std::string serialize(const order::SlicedTree& tree) { return join(tree, {}); }

std::string serialize(const codegen::Binary& binary) { return join(Json::object(), {&binary, 1}); }

Recipe deserialize(std::string_view payload) {
  return split(payload, [](const Json& head, std::vector<codegen::Binary> binaries) {
    auto recipe = head.get<Recipe>();
    recipe.revision = head.value("revision", 1);  // These may be absent.
    recipe.compiler = head.value("compiler", recipe.compiler);
    recipe.loops = head.value("loops", recipe.loops);
    recipe.order = head.value("order", recipe.order);
    recipe.binaries = std::move(binaries);
    if (!is_sound(recipe)) fail(ErrorKind::file, "the parts of its plan do not fit together");
    return recipe;
  });
}

order::SlicedTree deserialize_tree(std::string_view payload) {
  return split(payload, [](const Json& head, const auto&) { return head.get<order::SlicedTree>(); });
}

codegen::Binary deserialize_binary(std::string_view payload) {
  return split(payload, [](const Json&, std::vector<codegen::Binary> binaries) {
    if (binaries.size() != 1) fail(ErrorKind::file, "it does not hold one binary");
    return std::move(binaries.front());
  });
}

}  // namespace ricci::runtime
