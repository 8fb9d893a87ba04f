#include "compiler/frontend/statements/functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::statements {
namespace {

using ir::Reduction;

constexpr std::array reductions = {Reduction::sum,  Reduction::prod,      Reduction::min,    Reduction::max,
                                   Reduction::mean, Reduction::logsumexp, Reduction::argmin, Reduction::argmax};

/// A function of another library that is not spelt much like ours.
struct Synonym {
  std::string_view theirs;
  std::string_view ours;
};

constexpr auto synonyms = std::to_array<Synonym>({
    {"maximum", "max(a, b)"},
    {"minimum", "min(a, b)"},
    {"clip", "clamp(x, lo, hi)"},
    {"ifelse", "select(condition, a, b)"},
    {"mod", "a % b"},
    {"ln", "log(x)"},
    {"square", "x^2"},
    {"reciprocal", "rcp(x)"},
    {"conjugate", "conj(x)"},
    {"angle", "arg(x)"},
    {"arcsin", "asin(x)"},
    {"arccos", "acos(x)"},
    {"arctan", "atan(x)"},
    {"arctan2", "atan2(y, x)"},
    {"silu", "swish(x)"},
    {"float", "f32(x) or f64(x)"},
    {"double", "f64(x)"},
    {"int", "i32(x) or i64(x)"},
    {"len", "size(T, 0)"},
    {"shape", "size(T, axis)"},
    {"dot", "x[k] * y[k]"},
    {"softmax", "exp(x[i] - logsumexp[k](x[k]))"},
});

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names = {"pad", "size"};
  for (const ir::Signature& signature : ir::signatures()) {
    if (signature.is_callable) names.push_back(signature.name);
  }
  for (const ir::TypeInfo& type : ir::type_table) names.push_back(type.name);
  return names;
}

}  // namespace

std::optional<ir::Function> function_named(std::string_view name) {
  const auto found = std::ranges::find(ir::signatures(), name, &ir::Signature::name);
  if (found == ir::signatures().end() || !found->is_callable) return std::nullopt;
  return found->function;
}

std::optional<DType> cast_named(std::string_view name) {
  const auto* found = std::ranges::find(ir::type_table, name, &ir::TypeInfo::name);
  return found == ir::type_table.end() ? std::nullopt : std::optional(found->type);
}

std::optional<Reduction> reduction_named(std::string_view name) {
  if (name == "any") return Reduction::sum;
  if (name == "all") return Reduction::prod;
  for (const Reduction reduction : reductions) {
    if (name_of(reduction) == name) return reduction;
  }
  return std::nullopt;
}

std::string advice_on_function(std::string_view name) {
  const auto* synonym = std::ranges::find(synonyms, name, &Synonym::theirs);
  return synonym != synonyms.end() ? fmt::format(": write {}", synonym->ours) : syntax::suggest(name, function_names());
}

std::vector<std::string_view> reduction_names() {
  std::vector<std::string_view> names(reductions.size());
  std::ranges::transform(reductions, names.begin(), [](Reduction reduction) { return name_of(reduction); });
  names.insert(names.end(), {"any", "all"});
  return names;
}

}  // namespace ricci::statements
