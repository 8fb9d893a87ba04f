#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::runtime {

/// A value in JSON that a user wrote, and what messages call it.
class Field {
 public:
  using Json = nlohmann::json;

  Field(const Json& value, std::string name) : value_(&value), name_(std::move(name)) {}

  const Json& json() const { return *value_; }
  std::string text() const { return get<std::string>(value_->is_string(), "a string"); }
  bool flag() const { return get<bool>(value_->is_boolean(), "true or false"); }
  double real() const { return get<double>(value_->is_number(), "a number"); }

  std::size_t count() const {
    return get<std::size_t>(value_->is_number_unsigned() || (is_whole_float() && real() >= 0),
                            "a whole number from 0 up");
  }

  std::int64_t integer() const {
    const bool is_too_large = value_->is_number_unsigned() && count() > INT64_MAX;
    return get<std::int64_t>((value_->is_number_integer() && !is_too_large) || is_whole_float(), "a whole number");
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

  std::optional<Field> find(const std::string& key) const {
    if (!value_->contains(key)) return std::nullopt;
    return Field(value_->at(key), fmt::format("\"{}\"", key));
  }

  Field at(const std::string& key) const {
    expect(value_->is_object(), "an object");
    if (!value_->contains(key)) fail(ErrorKind::syntax, "{} lacks the key \"{}\"", name_, key);
    return *find(key);
  }

  /// None if there is no such key.
  std::vector<Field> items(const std::string& key) const { return find(key) ? at(key).items() : std::vector<Field>(); }

 private:
  /// Such as 4096.0 or 1e9. From 2^53 on, one may have been rounded.
  bool is_whole_float() const {
    return value_->is_number_float() && std::abs(real()) < 0x1p53 && real() == std::trunc(real());
  }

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

}  // namespace ricci::runtime
