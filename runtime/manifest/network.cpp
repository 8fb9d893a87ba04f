// Networks in JSON, as Ricci, cotengra, OMEinsum and the einsum benchmark save them.
#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/frontend/syntax/einsum.hpp"
#include "compiler/support/text.hpp"
#include "ricci/order.hpp"
#include "runtime/manifest/field.hpp"
#include "runtime/manifest/json.hpp"
#include "runtime/npy/type_names.hpp"

namespace ricci {
namespace {

using runtime::Field;

/// OMEinsum saves its tree beside a network, with two levels for each step.
constexpr int max_network_depth = (2 * syntax::max_operands) + runtime::max_json_depth;

/// The labels of a network's operands, which may be numbers or strings. Each has a name, under which its size is found.
class FileLabels {
 public:
  explicit FileLabels(const Field& inputs) {
    bool are_numbers = true;
    for (const Field& term : inputs.items()) {
      for (const Field& label : term.items()) {
        are_numbers = are_numbers && label.json().is_number() && label.integer() >= 0;
        keys_.try_emplace(name_of(label), keys_.size());
      }
    }
    const bool are_letters = std::ranges::all_of(keys_, [](const auto& each) { return is_character(each.first); });
    for (auto& [name, key] : keys_) {
      if (are_numbers) {
        key = std::stoll(name);
        continue;
      }
      if (are_letters) key = decode(name)->code;
      names_[key] = name;
    }
  }

  static std::string name_of(const Field& label) {
    return label.json().is_number() ? std::to_string(label.integer()) : label.text();
  }

  const std::map<std::int64_t, std::string>& names() const { return names_; }

  LabelLists::Term keys_of(const Field& term) const {
    LabelLists::Term keys;
    for (const Field& label : term.items()) {
      const auto found = keys_.find(name_of(label));
      if (found == keys_.end()) fail(ErrorKind::syntax, "output label {:.80} is in no operand", label.json().dump());
      keys.push_back(found->second);
    }
    return keys;
  }

 private:
  static bool is_character(const std::string& name) {
    return !name.empty() && decode(name)->bytes == name.size();  // The JSON library has checked the encoding.
  }

  std::unordered_map<std::string, std::int64_t> keys_;
  std::map<std::int64_t, std::string> names_;
};

/// `sizes` has each label's extent, or is the one extent of them all.
Network from_lists(const Field& inputs, const std::optional<Field>& output, const Field& sizes) {
  const FileLabels labels(inputs);
  Network network{.names = labels.names()};
  for (const Field& term : inputs.items()) {
    network.labels.inputs.push_back(labels.keys_of(term));
    Shape& shape = network.shapes.emplace_back();
    for (const Field& label : term.items()) {
      shape.push_back((sizes.json().is_number() ? sizes : sizes.at(FileLabels::name_of(label))).integer());
    }
  }
  if (output) network.labels.output = labels.keys_of(*output);
  return network;
}

Network from_einsum_benchmark(const Field& field) {
  const std::string text = field.at("format_string").text();
  Network network{labels_in(text)};
  for (const Field& extents : field.at("shapes").items()) {
    Shape& shape = network.shapes.emplace_back();
    for (const Field& extent : extents.items()) shape.push_back(extent.integer());
  }
  for (const syntax::Term& term : syntax::parse_einsum(text).inputs) {
    for (const syntax::Label& label : term.labels) network.names.try_emplace(label.key, label.name);
  }
  if (const auto dtype = field.find("dtype")) network.dtype = npy::find_type(dtype->text());
  return network;
}

}  // namespace

// Other projects' files hold more than a network, so only in Ricci's own is an unknown key a mistake.
Network parse_network(std::string_view json) {
  const nlohmann::json parsed = runtime::parse_json(json, max_network_depth);
  const Field field(parsed, "the network");
  if (field.find("format_string")) return from_einsum_benchmark(field);
  if (field.find("size_dict")) return from_lists(field.at("inputs"), field.at("output"), field.at("size_dict"));
  if (const auto code = field.find("einsum")) return from_lists(code->at("ixs"), code->at("iy"), field.at("size"));
  if (!field.find("label-type")) {
    field.allow({"inputs", "output", "sizes", "name", "source"});
  } else if (!field.find("sizes")) {
    fail(ErrorKind::syntax,
         R"(OMEinsum's writejson saves no extents: add the key "sizes", with one number or one for each label)");
  }
  return from_lists(field.at("inputs"), field.find("output"), field.at("sizes"));
}

std::vector<Spec> Network::specs(DType type) const {
  std::vector<Spec> all;
  all.reserve(shapes.size());
  for (const Shape& shape : shapes) all.push_back({type, shape});
  return all;
}

}  // namespace ricci
