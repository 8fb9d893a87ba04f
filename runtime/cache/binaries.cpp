#include "runtime/cache/binaries.hpp"

#include <fmt/core.h>

#include "runtime/base/statistics.hpp"
#include "runtime/cache/disk.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/recipe/recipe.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci::runtime {

codegen::Binary find_binary(std::string_view key, const std::function<codegen::Binary()>& compile) {
  if (const std::optional<std::string> stored = read_entry(EntryKind::binary, key)) {
    if (std::optional<codegen::Binary> binary = unless_damaged(deserialize_binary, *stored)) return std::move(*binary);
  }
  codegen::Binary binary = compile();
  ++counters().kernels_compiled;
  write_entry(EntryKind::binary, key, serialize(binary));
  return binary;
}

codegen::Binary find_binary(const std::string& source, const std::string& target) {
  const Backend& backend = backend_for(target);
  return find_binary(fmt::format("{} {}\n{}", target, backend.compiler_identity(), source),
                     [&] { return backend.compile(source, target); });
}

std::string describe_binary(std::string_view key, std::string_view payload) {
  deserialize_binary(payload);
  return std::string(key.substr(0, key.find('\n')));
}

}  // namespace ricci::runtime
