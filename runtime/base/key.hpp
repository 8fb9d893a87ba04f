#pragma once

#include <bit>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include "ricci/expression.hpp"
#include "ricci/order.hpp"
#include "ricci/spec.hpp"

namespace ricci::runtime {

/// A type whose bytes are its value, with no padding.
template <class T>
concept Plain = std::has_unique_object_representations_v<T> && !std::is_pointer_v<T>;

/// Builds a cache key. Each list follows its length, so different sequences of parts never give the same bytes.
class Key {
 public:
  template <Plain T>
  [[gnu::always_inline]] Key& add(const T& value) {
    return append(&value, sizeof(T));
  }

  template <class T>
  Key& add_optional(const std::optional<T>& value) {
    return add(value.has_value()).add(value.value_or(T{}));
  }

  Key& add_spec(const Spec& spec) {
    add(spec.dtype).add_list(spec.shape).add_list(spec.strides).add(spec.alignment).add_list(spec.dynamic);
    add(spec.nonzeros.has_value());
    return spec.nonzeros ? add_list(std::as_bytes(std::span(*spec.nonzeros))) : *this;
  }

  Key& add_expression(Expression expression) {
    const LabelLists* labels = expression.labels();
    add_list(expression.text()).add(labels != nullptr);
    if (labels == nullptr) return *this;
    add(labels->inputs.size());
    for (const LabelLists::Term& term : labels->inputs) add_list(term);
    add(labels->output.has_value());
    return labels->output ? add_list(*labels->output) : *this;
  }

  Key& add_ordering(const SearchOptions& search, const Order* order) {
    add(search.seed).add_optional(search.steps).add(std::bit_cast<std::uint64_t>(search.seconds.value_or(-1)));
    add(order != nullptr);
    if (order == nullptr) return *this;
    add(order->path.size());
    for (const std::vector<std::size_t>& step : order->path) add_list(step);
    return add_list(order->slices);
  }

  template <std::ranges::contiguous_range List>
    requires Plain<std::ranges::range_value_t<List>>
  Key& add_list(const List& list) {
    if (list.size() >= UINT8_MAX) {
      add(std::uint8_t{UINT8_MAX}).add(list.size());
    } else {
      add(static_cast<std::uint8_t>(list.size()));
    }
    return list.empty() ? *this : append(list.data(), list.size() * sizeof(*list.data()));
  }

  /// Keeps the memory, so that the next key needs none.
  void clear() { size_ = 0; }

  std::string_view bytes() const { return {room_.data(), size_}; }
  std::string take() const { return std::string(bytes()); }

 private:
  [[gnu::noinline]] void grow(std::size_t count) { room_.resize(std::max<std::size_t>(2 * (size_ + count), 512)); }

  /// Unlike that of a string, this is inlined.
  [[gnu::always_inline]] Key& append(const void* data, std::size_t count) {
    if (size_ + count > room_.size()) {
      [[unlikely]] grow(count);
    }
    std::memcpy(room_.data() + size_, data, count);
    size_ += count;
    return *this;
  }

  std::string room_;
  std::size_t size_ = 0;
};

}  // namespace ricci::runtime
