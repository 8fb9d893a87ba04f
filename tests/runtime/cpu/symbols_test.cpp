// The names by which released plans call outside their own code. None may ever go.
#include <fmt/core.h>

#include <string>
#include <vector>

#include "ricci/error.hpp"
#include "runtime/cpu/module.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace ricci::test {
namespace {

/// Each pattern with each of the words in place of its braces.
std::vector<std::string> spelt_out(std::string_view patterns, std::string_view words) {
  std::vector<std::string> names;
  for (const std::string& pattern : split(patterns, ' ')) {
    for (const std::string& word : split(words, ' ')) names.push_back(fmt::format(fmt::runtime(pattern), word));
  }
  return names;
}

void link_with(const std::vector<std::string>& symbols) {
  std::string declarations;
  std::string calls;
  for (const std::string& symbol : symbols) {
    declarations += fmt::format("declare void @{}()\n", symbol);
    calls += fmt::format("  call void @{}() nobuiltin\n", symbol);
  }
  cpu::load_kernels().load(cpu::load_module().compile(fmt::format(
                               "{}define void @probe() nounwind {{\n{}  ret void\n}}\n", declarations, calls)),
                           "probe");
}

}  // namespace

TEST_CASE("stored kernels find every function that they may call", "[runtime][stored]") {
  CHECK_NOTHROW(link_with({"ricci_is_interrupted"}));
  CHECK_NOTHROW(link_with(spelt_out("ricci_pow_{}", "i8 i16 i32 i64 u8 u16 u32 u64")));
  CHECK_NOTHROW(link_with(spelt_out("ricci_{}_f32 ricci_{}_f64 ricci_{}_c64 ricci_{}_c128",
                                    "log log10 tan asin acos atan sinh cosh asinh acosh atanh pow arg")));
  CHECK_NOTHROW(link_with(spelt_out("ricci_{}_f32 ricci_{}_f64",
                                    "exp2 expm1 log2 log1p erf erfc hypot atan2 fmod remainder modulo floor_divide "
                                    "softsign cbrt softplus mish gelu")));
  CHECK_NOTHROW(link_with(spelt_out("ricci_{}_c64 ricci_{}_c128", "abs sqrt sin cos exp tanh divide rcp rsqrt sign")));
  CHECK_NOTHROW(link_with(spelt_out("{} {}f", "fma ceil floor trunc round rint sin cos sincos")));
  if (cpu::load_module().target().has_libmvec) {
    CHECK_NOTHROW(link_with(spelt_out("_ZGVbN4v_{}f _ZGVbN2v_{} _ZGVdN8v_{}f _ZGVdN4v_{} _ZGVeN16v_{}f _ZGVeN8v_{}",
                                      "log log2 log10 log1p expm1 sin cos erf erfc")));
  }
  CHECK_THROWS_AS(link_with({"ricci_absent_f32"}), Error);
}

}  // namespace ricci::test
