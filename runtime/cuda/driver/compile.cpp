#include <charconv>

#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/nvrtc.hpp"
#include "runtime/cuda/driver/substitute.hpp"

namespace ricci::cuda {
namespace {

/// A figure of the assembler's report, which gives those of the kernel itself first: "Used 32 registers".
int number_before(std::string_view log, std::string_view words) {
  const std::string_view before = log.substr(0, log.find(words));
  int number = 0;
  std::from_chars(before.data() + (before.rfind(' ') + 1), before.data() + before.size(), number);
  return number;
}

}  // namespace

std::string binary_format() { return substitute() != nullptr ? substitute()->compiler_identity : "cubin"; }

std::string installed_compiler() {
  return substitute() != nullptr ? substitute()->compiler_identity : nvrtc_fingerprint();
}

std::string compiler_identity() { return substitute() != nullptr ? substitute()->compiler_identity : nvrtc_identity(); }

codegen::Binary compile_binary(const std::string& source, const std::string& target) {
  if (substitute() != nullptr) return {substitute()->compile(source, target)};
  Compilation compiled = compile_with_nvrtc(source, target);
  return {.code = std::move(compiled.cubin),
          .registers = number_before(compiled.log, " registers"),
          .spilled_bytes = number_before(compiled.log, " bytes spill stores")};
}

std::string compile_ptx(const std::string& source, const std::string& target) {
  return compile_with_nvrtc(source, target).ptx;
}

}  // namespace ricci::cuda
