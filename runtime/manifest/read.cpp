#include <fmt/format.h>

#include <algorithm>

#include "compiler/interface.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/syntax/mistake.hpp"
#include "runtime/cache/interfaces.hpp"
#include "runtime/manifest/json.hpp"
#include "runtime/manifest/manifest.hpp"

namespace ricci::runtime {
namespace {

using Json = nlohmann::json;

/// A value, and what messages call it.
class Field {
 public:
  Field(const Json& value, std::string name) : value_(&value), name_(std::move(name)) {}

  std::string text() const { return get<std::string>(value_->is_string(), "a string"); }
  bool flag() const { return get<bool>(value_->is_boolean(), "true or false"); }
  std::size_t count() const { return get<std::size_t>(value_->is_number_unsigned(), "a whole number from 0 up"); }

  std::int64_t integer() const {
    const bool is_too_large = value_->is_number_unsigned() && count() > INT64_MAX;
    return get<std::int64_t>(value_->is_number_integer() && !is_too_large, "a whole number");
  }

  std::vector<Field> items() const {
    expect(value_->is_array(), "a list");
    std::vector<Field> fields;
    for (const Json& item : *value_) fields.emplace_back(item, fmt::format("each item of {}", name_));
    return fields;
  }

  /// Throws unless this is an object with no other keys.
  void allow(const std::vector<std::string_view>& keys) const {
    expect(value_->is_object(), "an object");
    for (const auto& [key, value] : value_->items()) {
      if (std::ranges::count(keys, key) > 0) continue;
      fail(ErrorKind::syntax, "{} has the unknown key \"{:.80}\"{}\nIts keys are: {}", name_, key,
           syntax::suggest(key, keys), fmt::join(keys, ", "));
    }
  }

  std::optional<Field> find(const char* key) const {
    if (!value_->contains(key)) return std::nullopt;
    return Field(value_->at(key), fmt::format("\"{}\"", key));
  }

  Field at(const char* key) const {
    if (!value_->contains(key)) fail(ErrorKind::syntax, "{} lacks the key \"{}\"", name_, key);
    return *find(key);
  }

  /// None if there is no such key.
  std::vector<Field> items(const char* key) const { return find(key) ? at(key).items() : std::vector<Field>(); }

 private:
  void expect(bool holds, std::string_view what) const {
    if (holds) return;
    fail(ErrorKind::syntax, "{} must be {}, not {}", name_, what,
         value_->is_number() ? value_->dump() : fmt::format("a JSON {}", value_->type_name()));
  }

  template <class T>
  T get(bool fits, std::string_view what) const {
    expect(fits, what);
    return value_->get<T>();
  }

  const Json* value_;
  std::string name_;
};

LabelLists read_labels(const Field& field) {
  const auto term_of = [](const Field& list) {
    LabelLists::Term term;
    for (const Field& label : list.items()) term.push_back(label.integer());
    return term;
  };
  field.allow({"inputs", "output"});
  LabelLists labels;
  for (const Field& term : field.at("inputs").items()) labels.inputs.push_back(term_of(term));
  if (const auto output = field.find("output")) labels.output = term_of(*output);
  return labels;
}

/// An einsum takes its operands in order, so a name before one is only a remark.
Spec read_operand(const Field& field) {
  const std::string text = field.text();
  return parse_spec(text.substr(text.find('=') + 1));
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

NamedSpec read_named(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    fail(ErrorKind::syntax, "'{:.80}' has no name: index statements take each input as NAME=SPEC or NAME=NUMBER", text);
  }
  const std::string name(trim(text.substr(0, equals)));
  const std::string_view value = trim(text.substr(equals + 1));
  const std::optional<Number> number = parse_number(value);
  return number ? NamedSpec(name, *number) : NamedSpec(name, parse_spec(value));
}

/// A name in index statements, and else a position.
std::size_t read_place(const Field& field, const std::vector<std::string>& names, bool has_names) {
  if (!has_names) return field.count();
  const auto found = std::ranges::find(names, field.text());
  if (found == names.end()) {
    fail(ErrorKind::argument, "an alias names '{:.80}', which is not one of {}", field.text(), fmt::join(names, ", "));
  }
  return found - names.begin();
}

void read_options(const Field& field, const Signature& signature, Options& options) {
  field.allow({"precision", "dtype", "memory_limit", "aliases", "tune"});
  if (const auto precision = field.find("precision")) options.precision = parse_precision(precision->text());
  if (const auto dtype = field.find("dtype")) options.dtype = parse_dtype(dtype->text());
  if (const auto limit = field.find("memory_limit")) options.memory_limit = limit->count();
  if (const auto tune = field.find("tune")) options.tune = tune->flag();
  for (const Field& alias : field.items("aliases")) {
    alias.allow({"output", "input", "exact"});
    options.aliases.push_back({read_place(alias.at("output"), signature.outputs, signature.has_names()),
                               read_place(alias.at("input"), signature.inputs, signature.has_names()),
                               alias.find("exact") && alias.at("exact").flag()});
  }
}

Signature read_names(const Field& field, ManifestEntry& entry) {
  for (const Field& input : field.at("inputs").items()) entry.names.push_back(read_named(input.text()));
  for (const Field& output : field.items("outputs")) {
    if (output.text().find('=') == std::string::npos) {
      entry.options.results.emplace_back(trim(output.text()));
    } else {
      entry.names.push_back(read_named(output.text()));
    }
  }
  return signature_of(*find_interface(entry.text), entry.names, entry.options.results);
}

ManifestEntry read_entry(const Json& json) {
  // The version comes first, since a later one may have other keys.
  const Field field(json, "it");
  if (const auto version = field.find("version"); version && version->count() != manifest_version) {
    fail(ErrorKind::syntax, "it is of version {}, but this Ricci reads version {}", version->count(), manifest_version);
  }
  field.allow({"version", "expr", "inputs", "outputs", "options"});

  ManifestEntry entry;
  if (json.contains("expr") && json.at("expr").is_object()) {
    entry.labels = read_labels(field.at("expr"));
  } else {
    entry.text = field.at("expr").text();
  }
  Signature signature;
  if (compiler::is_program(entry.text)) {
    signature = read_names(field, entry);
  } else {
    for (const Field& input : field.at("inputs").items()) entry.operands.push_back(read_operand(input));
    for (const Field& output : field.items("outputs")) entry.options.outputs.push_back(read_operand(output));
  }
  if (const auto options = field.find("options")) read_options(*options, signature, entry.options);
  return entry;
}

}  // namespace

std::vector<ManifestEntry> read_manifest(std::string_view text) {
  const Json list = parse_json(text);
  if (!list.is_array()) fail(ErrorKind::syntax, "a manifest is a list of entries: put [ and ] around them");
  std::vector<ManifestEntry> entries;
  for (const Json& entry : list) {
    try {
      entries.push_back(read_entry(entry));
    } catch (const Error& error) {
      fail(error.kind(), "entry {} of the manifest: {}", entries.size() + 1, error.what());
    }
  }
  return entries;
}

void with_problem(const ManifestEntry& entry, const std::string& target, const UseProblem& use) {
  Options options = entry.options;
  options.target = target;
  if (compiler::is_program(entry.text)) {
    with_problem(entry.text, std::span(entry.names), options, use);
  } else {
    with_problem(entry.labels ? Expression(*entry.labels) : entry.text, std::span(entry.operands), options, use);
  }
}

}  // namespace ricci::runtime
