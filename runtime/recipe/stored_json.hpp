// The JSON of cache entries.
#pragma once

#include <nlohmann/json.hpp>
#include <type_traits>
#include <utility>

#include "compiler/support/fail.hpp"

namespace ricci::runtime {

/// The library would cast any number to an integer, which for a large one is undefined.
template <class T, class = void>
struct CheckedSerializer : nlohmann::adl_serializer<T> {
  template <class Json>
  static void from_json(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(json.template get<std::underlying_type_t<T>>());
    } else {
      if (std::is_integral_v<T> && json.is_number_float()) fail(ErrorKind::file, "{} is no integer", json.dump());
      nlohmann::from_json(json, value);
    }
  }
};

using StoredJson = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, double,
                                        std::allocator, CheckedSerializer>;

}  // namespace ricci::runtime

/// As NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE, which serves only the library's own kind of JSON. `read` is
/// NLOHMANN_JSON_FROM, or NLOHMANN_JSON_FROM_WITH_DEFAULT if fields may be absent.
#define RICCI_STORE_WITH(read, Type, ...)                                                           \
  inline void to_json(ricci::runtime::StoredJson& nlohmann_json_j, const Type& nlohmann_json_t) {   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                        \
  }                                                                                                 \
  inline void from_json(const ricci::runtime::StoredJson& nlohmann_json_j, Type& nlohmann_json_t) { \
    [[maybe_unused]] const Type nlohmann_json_default_obj{};                                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(read, __VA_ARGS__))                                    \
  }

#define RICCI_STORE(...) RICCI_STORE_WITH(NLOHMANN_JSON_FROM, __VA_ARGS__)
