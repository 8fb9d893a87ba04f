#include "compiler/statements/functions.hpp"

#include <algorithm>
#include <array>

namespace ricci::statements {
namespace {

using ir::Reduction;

constexpr std::array reductions = {Reduction::sum,  Reduction::prod,      Reduction::min,    Reduction::max,
                                   Reduction::mean, Reduction::logsumexp, Reduction::argmin, Reduction::argmax};

constexpr int type_count = static_cast<int>(DType::c128) + 1;

}  // namespace

std::optional<ir::Function> function_named(std::string_view name) {
  const auto found = std::ranges::find(ir::signatures(), name, &ir::Signature::name);
  if (found == ir::signatures().end() || !found->is_callable) return std::nullopt;
  return found->function;
}

std::optional<DType> cast_named(std::string_view name) {
  for (int type = 0; type < type_count; ++type) {
    if (to_string(static_cast<DType>(type)) == name) return static_cast<DType>(type);
  }
  return std::nullopt;
}

std::optional<Reduction> reduction_named(std::string_view name) {
  if (name == "any") return Reduction::sum;
  if (name == "all") return Reduction::prod;
  for (const Reduction reduction : reductions) {
    if (name_of(reduction) == name) return reduction;
  }
  return std::nullopt;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names = {"pad", "size"};
  for (const ir::Signature& signature : ir::signatures()) {
    if (signature.is_callable) names.push_back(signature.name);
  }
  for (int type = 0; type < type_count; ++type) names.push_back(to_string(static_cast<DType>(type)));
  return names;
}

std::vector<std::string_view> reduction_names() {
  std::vector<std::string_view> names(reductions.size());
  std::ranges::transform(reductions, names.begin(), [](Reduction reduction) { return name_of(reduction); });
  names.insert(names.end(), {"any", "all"});
  return names;
}

}  // namespace ricci::statements
