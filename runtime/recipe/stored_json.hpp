// The JSON of cache entries, in which a struct is an object with the keys that `stored_fields` gives it.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <tuple>
#include <type_traits>

#include "compiler/support/fail.hpp"

namespace ricci::runtime {

/// An optional key that is absent leaves its member at the default.
enum class Presence : std::uint8_t { required, optional };

template <class Struct, class Value>
struct StoredField {
  const char* key;
  Value Struct::* member;
  Presence presence;
};

template <class Struct, class Value>
constexpr StoredField<Struct, Value> stored_as(const char* key, Value Struct::* member,
                                               Presence presence = Presence::required) {
  return {key, member, presence};
}

/// For a struct that is stored, a tuple of its `StoredField`s.
template <class Struct>
inline constexpr std::nullptr_t stored_fields = nullptr;

template <class T>
concept StoredStruct = !std::is_null_pointer_v<decltype(stored_fields<T>)>;

template <class T, class = void>
struct StoredSerializer : nlohmann::adl_serializer<T> {
  using nlohmann::adl_serializer<T>::to_json;

  template <class Json>
    requires StoredStruct<T>
  static void to_json(Json& json, const T& value) {
    std::apply([&](const auto&... fields) { (write(json, fields.key, value.*fields.member), ...); }, stored_fields<T>);
  }

  template <class Json>
  static void from_json(const Json& json, T& value) {
    if constexpr (StoredStruct<T>) {
      const auto read_field = [&](const auto& field) {
        if (field.presence == Presence::required || json.contains(field.key)) {
          read(json.at(field.key), value.*field.member);
        }
      };
      std::apply([&](const auto&... fields) { (read_field(fields), ...); }, stored_fields<T>);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(json.template get<std::underlying_type_t<T>>());
    } else {
      // The library would cast any number to an integer, which for a large one is undefined.
      if (std::is_integral_v<T> && json.is_number_float()) fail(ErrorKind::file, "{} is no integer", json.dump());
      nlohmann::from_json(json, value);
    }
  }

 private:
  static void write(auto& json, const char* key, const auto& value) { json[key] = value; }
  static void read(const auto& json, auto& value) { json.get_to(value); }

  template <class Value>
  static void write(auto& json, const char* key, const std::optional<Value>& value) {
    if (value) json[key] = *value;
  }

  template <class Value>
  static void read(const auto& json, std::optional<Value>& value) {
    json.get_to(value.emplace());
  }
};

using StoredJson = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, double,
                                        std::allocator, StoredSerializer>;

}  // namespace ricci::runtime
