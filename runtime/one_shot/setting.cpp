#include "runtime/one_shot/setting.hpp"

#include <array>

#include "compiler/support/names.hpp"
#include "runtime/base/environment.hpp"
#include "runtime/compile/jit_setting.hpp"

namespace ricci {
namespace {

constexpr std::array<std::string_view, 3> specialize_names = {"auto", "always", "never"};

}  // namespace

std::string_view to_string(Specialize specialize) { return specialize_names.at(static_cast<std::size_t>(specialize)); }

Specialize parse_specialize(std::string_view name) {
  return parse_name<Specialize>(name, specialize_names, ErrorKind::argument, "setting of specialize");
}

Specialize runtime::specialize_setting(const Options& options) {
  if (options.specialize > Specialize::never) {
    fail(ErrorKind::argument, "the options name an unknown setting of specialize");
  }
  if (options.tune) return Specialize::always;
  if (options.specialize == Specialize::always) return Specialize::always;

  Specialize setting = options.specialize;
  if (setting == Specialize::automatic) {
    const std::string_view name = environment("RICCI_SPECIALIZE");
    if (name.empty() && !environment("RICCI_DUMP").empty()) {
      return Specialize::always;  // Or there would be no plan to dump.
    }
    if (!name.empty()) {
      setting = parse_name<Specialize>(name, specialize_names, ErrorKind::argument, "value of RICCI_SPECIALIZE");
    }
  }
  return setting == Specialize::automatic && jit_setting() != Jit::on ? Specialize::always : setting;
}

}  // namespace ricci
