#include "runtime/cache/binaries.hpp"

#include "codegen/cuda/generate.hpp"
#include "runtime/cache/disk.hpp"
#include "runtime/cache/hash.hpp"
#include "runtime/cache/identity.hpp"
#include "runtime/cache/key.hpp"
#include "runtime/cache/statistics.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/cuda/backend.hpp"
#include "runtime/plan/recipe.hpp"

namespace ricci::runtime {
namespace {

std::string kernel_library_digest() {
  Key library;
  for (const cuda::DeviceHeader& header : cuda::device_headers()) {
    library.add_list(std::string_view(header.name)).add_list(std::string_view(header.text));
  }
  return digest(library.take());
}

}  // namespace

std::string find_binary(const std::string& source, const std::string& target) {
  const bool for_cpu = target == cpu_target;
  const std::string compiler = for_cpu ? cpu::load_module().identity() + builder_identity(target)
                                       : cuda::compiler_identity() + kernel_library_digest();
  const std::string key = Key().add_list(compiler).add_list(target).add_list(source).take();
  if (std::optional<std::string> stored = read_entry(EntryKind::binary, key)) return std::move(*stored);

  std::string binary = for_cpu ? cpu::load_module().compile(source) : cuda::compile_binary(source, target);
  ++counters().kernels_compiled;
  write_entry(EntryKind::binary, key, binary);
  return binary;
}

}  // namespace ricci::runtime
