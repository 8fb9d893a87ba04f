#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/device/backends.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/manifest/orders.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson spell(Expression expression) {
  const LabelLists* labels = expression.labels();
  const std::string_view text = expression.text();
  if (labels == nullptr) return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);  // An editor may add a line end.
  OrderedJson lists = {{"inputs", labels->inputs}};
  if (labels->output) lists["output"] = *labels->output;
  return lists;
}

/// Any number of its kind stands for one whose value is not part of the plan.
std::string spell(const compiler::ScalarSpec& scalar) {
  if (scalar.kind == DType::i64) return fmt::format("{}={}", scalar.name, scalar.value.value_or(0));
  if (scalar.kind == DType::boolean) return scalar.name + "=false";
  return scalar.name + (scalar.kind == DType::f64 ? "=0.0" : "=0i");
}

std::vector<std::string> spell_inputs(const Problem& problem) {
  const Signature& signature = problem.signature;
  std::vector<std::string> texts;
  for (const Spec& spec : problem.inputs) {
    texts.push_back((signature.has_names() ? signature.inputs[texts.size()] + '=' : "") + to_string(spec));
  }
  for (const compiler::ScalarSpec& scalar : signature.scalars) texts.push_back(spell(scalar));
  if (signature.has_names()) std::ranges::sort(texts);
  return texts;
}

/// A name that is an input too needs no second mention.
std::vector<std::string> spell_outputs(const Problem& problem, bool has_specs) {
  const Signature& signature = problem.signature;
  const std::size_t specs = has_specs ? problem.outputs.size() : 0;
  std::vector<std::string> texts;
  for (std::size_t index = 0; index < std::max(specs, signature.outputs.size()); ++index) {
    const std::string name = signature.has_names() ? signature.outputs[index] : "";
    const std::string spec = index < specs ? to_string(problem.outputs[index]) : "";
    if (std::ranges::count(signature.inputs, name) > 0) continue;
    texts.push_back(fmt::format("{}{}{}", name, name.empty() || spec.empty() ? "" : "=", spec));
  }
  if (signature.has_names()) std::ranges::sort(texts);
  return texts;
}

OrderedJson spell_aliases(const Problem& problem) {
  const Signature& signature = problem.signature;
  std::vector<OrderedJson> aliases;
  for (const auto& [output, input, is_exact] : problem.aliases) {
    OrderedJson alias = {{"output", output}, {"input", input}, {"exact", is_exact}};
    if (output < signature.outputs.size() && input < signature.inputs.size()) {
      alias["output"] = signature.outputs[output];
      alias["input"] = signature.inputs[input];
      if (is_exact && alias["output"] == alias["input"]) continue;
    }
    aliases.push_back(std::move(alias));
  }
  std::ranges::sort(aliases, std::less<>());
  return aliases;
}

OrderedJson spell_options(const Problem& problem) {
  OrderedJson options = OrderedJson::object();
  if (problem.precision != Precision::full) options["precision"] = to_string(problem.precision);
  if (problem.dtype) options["dtype"] = to_string(*problem.dtype);
  const bool makes_an_output = problem.outputs.size() < std::max<std::size_t>(problem.signature.outputs.size(), 1);
  if (problem.layout != Layout::row_major && makes_an_output) options["layout"] = to_string(problem.layout);
  if (!problem.limit_is_default && problem.memory_limit != INT64_MAX) options["memory_limit"] = problem.memory_limit;
  if (OrderedJson aliases = spell_aliases(problem); !aliases.empty()) options["aliases"] = std::move(aliases);
  if (problem.tuned_on) options["tune"] = true;
  if (problem.search.seed != 0) options["search"]["seed"] = problem.search.seed;
  if (problem.search.steps) options["search"]["steps"] = *problem.search.steps;
  if (problem.search.seconds) options["search"]["seconds"] = *problem.search.seconds;
  if (problem.order != nullptr) options["order"] = runtime::spell(*problem.order);
  return options;
}

std::string spell(OrderedJson entry, const Problem& problem, bool has_output_specs) {
  entry["expr"] = spell(problem.expression);
  entry["inputs"] = spell_inputs(problem);
  if (OrderedJson outputs = spell_outputs(problem, has_output_specs); !outputs.empty()) {
    entry["outputs"] = std::move(outputs);
  }
  if (OrderedJson options = spell_options(problem); !options.empty()) entry["options"] = std::move(options);
  return entry.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace

std::string manifest_entry(const Problem& problem) { return spell({{"version", manifest_version}}, problem, true); }

std::string stored_key(const Problem& problem, bool has_output_specs) {
  OrderedJson key = {{"target", problem.target}};
  if (const std::string format = backend_for(problem.target).binary_format(); !format.empty()) key["format"] = format;
  if (problem.tuned_on) key["card"] = problem.tuned_on->name();
  return spell(std::move(key), problem, has_output_specs);
}

}  // namespace ricci::runtime
