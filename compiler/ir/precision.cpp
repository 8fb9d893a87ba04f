#include "ricci/precision.hpp"

#include <array>
#include <cstddef>

#include "compiler/support/names.hpp"

namespace ricci {
namespace {

constexpr std::array<std::string_view, 3> precision_names = {"full", "fast", "tf32"};

}  // namespace

std::string_view to_string(Precision precision) { return precision_names.at(static_cast<std::size_t>(precision)); }

Precision parse_precision(std::string_view name) {
  return parse_name<Precision>(name, precision_names, ErrorKind::argument, "precision");
}

}  // namespace ricci
