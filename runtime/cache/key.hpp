#pragma once

#include <ranges>
#include <string>
#include <type_traits>
#include <utility>

namespace ricci::runtime {

/// A type whose bytes are its value, with no padding.
template <class T>
concept Plain = std::has_unique_object_representations_v<T> && !std::is_pointer_v<T>;

/// Builds a cache key. Each list follows its length, so different sequences of parts never give the same bytes.
class Key {
 public:
  Key() { bytes_.reserve(512); }

  template <Plain T>
  Key& add(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    return *this;
  }

  template <std::ranges::contiguous_range List>
    requires Plain<std::ranges::range_value_t<List>>
  Key& add_list(const List& list) {
    add(list.size());
    bytes_.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(*list.data()));
    return *this;
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace ricci::runtime
