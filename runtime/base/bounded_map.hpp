#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "runtime/base/hash.hpp"

namespace ricci::runtime {

/// A map from bytes that forgets what was used least lately. Finding allocates nothing. It has no lock of its own.
template <class Value, std::size_t Capacity>
class BoundedMap {
 public:
  /// Null if there is no such key. The pointer holds until the next change.
  Value* find(std::string_view key) {
    if (places_.empty()) return nullptr;
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->second;
  }

  Value& put(std::string key, Value value) {
    entries_.emplace_front(std::move(key), std::move(value));
    if (const auto [place, is_new] = places_.emplace(entries_.front().first, entries_.begin()); !is_new) {
      place->second->second = std::move(entries_.front().second);
      entries_.pop_front();
      entries_.splice(entries_.begin(), entries_, place->second);
    }
    if (entries_.size() > Capacity) erase(entries_.back().first);
    return entries_.front().second;
  }

  /// Takes out what was used least lately. There must be something.
  Value take_oldest() {
    Value oldest = std::move(entries_.back().second);
    erase(entries_.back().first);
    return oldest;
  }

  void erase(std::string_view key) {
    if (const auto node = places_.extract(key)) entries_.erase(node.mapped());
  }

  void clear() {
    places_.clear();
    entries_.clear();
  }

 private:
  using Entries = std::list<std::pair<const std::string, Value>>;

  Entries entries_;  ///< The latest used first.
  std::unordered_map<std::string_view, typename Entries::iterator, QuickHash> places_;
};

}  // namespace ricci::runtime
