#include "runtime/recipe/serialize.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/recipe/format.hpp"
#include "runtime/recipe/soundness.hpp"

namespace ricci::runtime {
namespace {

using Json = StoredJson;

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
  if (const auto version = head.at("version").get<std::int64_t>(); version < 1 || version > payload_version) {
    fail(ErrorKind::file, "its payload is of a later version of Ricci");
  }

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

std::string serialize(const Recipe& recipe) { return join(recipe, recipe.binaries); }

std::string serialize(const order::SlicedTree& tree) { return join(tree, {}); }

std::string serialize(const codegen::Binary& binary) { return join(Json::object(), {&binary, 1}); }

Recipe deserialize(std::string_view payload) {
  return split(payload, [](const Json& head, std::vector<codegen::Binary> binaries) {
    auto recipe = head.get<Recipe>();
    if (!head.contains("revision")) recipe.revision = 1;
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
