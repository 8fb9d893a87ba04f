#include "runtime/cache/binaries.hpp"

#include <fmt/core.h>

#include "runtime/base/statistics.hpp"
#include "runtime/cache/disk.hpp"
#include "runtime/cache/identity.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/recipe/recipe.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci::runtime {

codegen::Binary find_binary(const std::string& source, const std::string& target) {
  const bool for_cpu = target == cpu_target;
  const std::string key = fmt::format("{} {}\n{}\n{}", target, for_cpu ? "LLVM" : cuda::compiler_identity(),
                                      for_cpu ? builder_identity(target) : kernel_library_identity(), source);
  if (const std::optional<std::string> stored = read_entry(EntryKind::binary, key)) {
    if (std::optional<codegen::Binary> binary = unless_damaged(deserialize_binary, *stored)) return std::move(*binary);
  }
  codegen::Binary binary =
      for_cpu ? codegen::Binary{cpu::load_module().compile(source)} : cuda::compile_binary(source, target);
  ++counters().kernels_compiled;
  write_entry(EntryKind::binary, key, serialize(binary));
  return binary;
}

std::string describe_binary(std::string_view key, std::string_view payload) {
  deserialize_binary(payload);
  return std::string(key.substr(0, key.find('\n')));
}

}  // namespace ricci::runtime
